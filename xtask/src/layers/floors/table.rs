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
        parent: "savestone-contributor",
        floors: &[
            &["capture", "preflight", "restore"],
            &["plan", "set"],
            &["instance"],
            &["registry"],
            &["contributor"],
            &["upgrade"],
            &["error", "warning"],
            &["callback", "context", "record"],
            &["descriptor", "display", "payload", "state"],
            &["self"],
        ],
    },
    Floors {
        parent: "savestone-format::file",
        floors: &[
            &["mend", "salvage"],
            &["read", "write"],
            &["index", "scan"],
            &["summary"],
            &["header"],
            &["frame"],
            &["preamble"],
            &["self"],
        ],
    },
    Floors {
        parent: "savestone-format::model",
        floors: &[
            &["game"],
            &["history", "section"],
            &["header", "world"],
            &["ids", "lineage", "records"],
            &["stamps"],
        ],
    },
    Floors {
        parent: "savestone-serial",
        floors: &[
            &["typed_registry"],
            &["byte_saveable", "typed"],
            &["identity"],
            &["migrate"],
            &["key"],
            &["decode"],
            &["encode", "report"],
            &["packed_floats", "path"],
            &["id", "limits", "printable", "value", "wire"],
            &["self"],
        ],
    },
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
