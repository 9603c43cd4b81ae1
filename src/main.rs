fn main() -> std::process::ExitCode {
    the_loop::run_cli()
}
