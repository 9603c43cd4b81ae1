//! Natural ordering of names, and topological sorting.

use std::cmp::Ordering;
use std::collections::BTreeSet;

/// Compares in natural order: issue-9 before issue-10, and WP9 before WP10.
pub(crate) fn compare_natural(a: &str, b: &str) -> Ordering {
    compute_sort_keys(a).cmp(compute_sort_keys(b)).then_with(|| a.cmp(b))
}

/// Returns one key for each number and each other byte in `name`. A number sorts where a digit would, then by length,
/// then by digits.
fn compute_sort_keys(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| match run {
        [other] if !other.is_ascii_digit() => (*other, 0, run),
        _ => {
            let leading_zero_count = run.iter().take_while(|&&digit| digit == b'0').count();
            (b'0', run.len() - leading_zero_count, &run[leading_zero_count..])
        }
    })
}

/// Returns the indices of `dependencies`, each after all the indices that it lists, and otherwise in ascending order.
/// Omits indices that are in a cycle or depend on one.
pub(crate) fn sort_topologically(dependencies: &[BTreeSet<usize>]) -> Vec<usize> {
    let mut dependents = vec![Vec::new(); dependencies.len()];
    for (index, node_dependencies) in dependencies.iter().enumerate() {
        for &dependency in node_dependencies {
            dependents[dependency].push(index);
        }
    }
    let mut pending_counts: Vec<usize> = dependencies.iter().map(BTreeSet::len).collect();
    let mut ready: BTreeSet<usize> = (0..dependencies.len()).filter(|&index| pending_counts[index] == 0).collect();
    let mut order = Vec::new();
    while let Some(index) = ready.pop_first() {
        order.push(index);
        for &dependent in &dependents[index] {
            pending_counts[dependent] -= 1;
            if pending_counts[dependent] == 0 {
                ready.insert(dependent);
            }
        }
    }
    order
}
