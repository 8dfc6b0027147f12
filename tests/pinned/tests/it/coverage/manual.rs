//! Reads the manual's tables.

use std::{fs, path::Path};

/// The first cell of each row of the table whose heading starts with `heading`.
pub(super) fn first_cells(page: &str, heading: &str) -> Vec<String> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let text = fs::read_to_string(docs.join(page)).unwrap();
    let rows = text.lines().skip_while(|line| !line.starts_with(heading));
    let cells = rows
        .skip(2)
        .map_while(|row| row.strip_prefix('|')?.split('|').next());
    let cells: Vec<_> = cells.map(|cell| cell.trim().to_owned()).collect();
    assert!(!cells.is_empty(), "{page} has no table `{heading}`");
    cells
}

/// The bytes that those cells give in hex. Of a range, those are its ends.
pub(super) fn bytes(page: &str, heading: &str) -> Vec<u8> {
    let cells = first_cells(page, heading).concat();
    let quoted = cells.split('`').skip(1).step_by(2);
    quoted
        .map(|hex| u8::from_str_radix(hex, 16).unwrap())
        .collect()
}
