//! The `stepdrill` command.

fn main() -> std::process::ExitCode {
    stepdrill::cli::main()
}
