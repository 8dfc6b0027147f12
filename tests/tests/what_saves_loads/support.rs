use savestone::Saves;
use tempfile::TempDir;

pub(crate) fn folder() -> TempDir {
    tempfile::tempdir().unwrap()
}

pub(crate) fn open(folder: &TempDir) -> Saves {
    Saves::in_dir(folder)
}

#[track_caller]
pub(crate) fn assert_says(said: impl ToString, parts: &[&str]) {
    let said = said.to_string();
    for part in parts {
        assert!(said.contains(part), "{part:?} is not in: {said}");
    }
}
