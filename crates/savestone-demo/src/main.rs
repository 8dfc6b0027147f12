//! The Ferry, a small terminal game that saves with Savestone.

fn main() -> std::process::ExitCode {
    savestone_demo::run()
}
