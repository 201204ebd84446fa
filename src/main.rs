fn main() -> std::process::ExitCode {
    bgsubd::internal::main()
}
