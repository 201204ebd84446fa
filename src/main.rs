fn main() -> std::process::ExitCode {
    bgsubd::cli::main()
}
