//! The floors of each checked crate or module.

/// The children of one module, in the order in which they may import each other.
pub(crate) struct Floors {
    /// A crate, such as `savestone-store`, or a module in one, such as `savestone-store::s3`.
    pub(super) parent: &'static str,
    /// From top to bottom. A module may import only from floors below its own.
    ///
    /// `self` stands for the items that the parent's own file defines. If it is not listed, they
    /// are above every floor. The parent may re-export from any floor.
    pub(super) floors: &'static [&'static [&'static str]],
}

pub(crate) const TABLE: &[Floors] = &[
    Floors {
        parent: "savestone-store::browser",
        floors: &[&["files", "objects"], &["database"], &["js"]],
    },
    Floors {
        parent: "savestone-store::file",
        floors: &[
            &["folder"],
            &["replace"],
            &["links"],
            &["drives", "errors", "placeholders"],
            &["disk"],
        ],
    },
    Floors {
        parent: "savestone-store::s3",
        floors: &[
            &["retry"],
            &["bucket"],
            &["failure", "options"],
            &["connector"],
        ],
    },
    Floors {
        parent: "savestone-store::slots",
        floors: &[
            &["sync", "update"],
            &["erase", "remove"],
            &["write"],
            &["kept", "read", "rotation"],
            &["options", "order"],
            &["backups", "history"],
            &["listing"],
            &["self"],
            &["backup_folder", "index"],
            &["side_files"],
            &["folder"],
        ],
    },
];
