//! A size-bounded cache of the values that are parsed from one item's files, such as requirements and deltas.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;

use crate::base::diagnostic::MIB;

/// The limit on the total size of the source text of the cached values. A value that does not fit is parsed on each
/// use.
const MAX_SOURCE_BYTES: usize = 2 * MIB as usize;

/// Identifies a parsed value within one item. A key must include every input of the parser.
pub trait ParseKey: Eq + Hash + 'static {
    /// The parsed value. Each lookup clones it, so it should be reference-counted.
    type Value: Clone;
}

#[derive(Default)]
pub(super) struct ParseCache {
    /// A `HashMap<K, K::Value>` for each key type `K`. The types are erased because their modules import this one.
    maps_by_key_type: RefCell<HashMap<TypeId, Box<dyn Any>>>,
    source_bytes: Cell<usize>,
}

impl ParseCache {
    /// Returns the cached value for `key`, or calls `parse`, which reads `source_bytes` of text and may use this cache.
    pub(crate) fn get_or_parse<K: ParseKey>(
        &self,
        key: K,
        source_bytes: usize,
        parse: impl FnOnce() -> K::Value,
    ) -> K::Value {
        if let Some(value) = self.get(&key) {
            return value;
        }
        let value = parse();
        let total_bytes = self.source_bytes.get().saturating_add(source_bytes);
        if total_bytes <= MAX_SOURCE_BYTES {
            self.source_bytes.set(total_bytes);
            self.insert(key, value.clone());
        }
        value
    }

    pub(crate) fn clear(&self) {
        self.maps_by_key_type.take();
        self.source_bytes.take();
    }

    pub(crate) fn get<K: ParseKey>(&self, key: &K) -> Option<K::Value> {
        let maps = self.maps_by_key_type.borrow();
        maps.get(&TypeId::of::<K>())?.downcast_ref::<HashMap<K, K::Value>>()?.get(key).cloned()
    }

    fn insert<K: ParseKey>(&self, key: K, value: K::Value) {
        let mut maps = self.maps_by_key_type.borrow_mut();
        let map = maps.entry(TypeId::of::<K>()).or_insert_with(|| Box::new(HashMap::<K, K::Value>::new()));
        if let Some(map) = map.downcast_mut::<HashMap<K, K::Value>>() {
            map.insert(key, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(PartialEq, Eq, Hash)]
    struct TestKey(u8);

    impl ParseKey for TestKey {
        type Value = &'static str;
    }

    #[test]
    fn parses_each_key_once_including_in_a_nested_call() {
        let cache = ParseCache::default();
        cache.get_or_parse(TestKey(1), 10, || {
            cache.get_or_parse(TestKey(2), 10, || "inner");
            "outer"
        });
        assert_eq!(cache.get_or_parse(TestKey(1), 10, || "reparsed"), "outer");
        assert_eq!(cache.get_or_parse(TestKey(2), 10, || "reparsed"), "inner");
    }

    #[test]
    fn does_not_cache_a_value_that_exceeds_the_limit() {
        let cache = ParseCache::default();
        cache.get_or_parse(TestKey(1), MAX_SOURCE_BYTES, || "cached");
        assert_eq!(cache.get_or_parse(TestKey(2), 1, || "uncached"), "uncached");
        assert_eq!([cache.get(&TestKey(1)), cache.get(&TestKey(2))], [Some("cached"), None]);
    }

    #[test]
    fn clear_drops_the_values_and_restores_the_capacity() {
        let cache = ParseCache::default();
        cache.get_or_parse(TestKey(1), MAX_SOURCE_BYTES, || "first");
        cache.clear();
        cache.get_or_parse(TestKey(1), MAX_SOURCE_BYTES, || "second");
        assert_eq!(cache.get(&TestKey(1)), Some("second"));
    }
}
