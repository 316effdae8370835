fn main() -> std::process::ExitCode {
    tama::cli::main()
}
