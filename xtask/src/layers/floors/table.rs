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
        parent: "savestone",
        floors: &[
            &["conformance", "testing"],
            &["saves"],
            &["scheduler"],
            &["erase", "load", "save"],
            &["state"],
            &["autosave", "data_file", "event"],
            &["files", "log", "progress", "request"],
            &["error", "thumbnail"],
            &["contributors", "panics", "pending", "playthrough", "report"],
            &["dialogue"],
        ],
    },
    Floors {
        parent: "savestone-bevy",
        floors: &[
            &["prelude"],
            &["commands", "plugin", "testing", "world"],
            &["app"],
            &["state"],
            &["driver"],
            &["levels", "reflect"],
            &["asset", "placed", "play_time", "relation", "screenshot"],
            &["resource"],
            &["engine"],
            &["attachment", "dialogue", "outbox", "ticks", "unsaved"],
            &["scan"],
            &[
                "appeared",
                "events",
                "hierarchy",
                "lent",
                "markers",
                "moments",
                "restores",
                "sealed",
                "unavailable",
                "version",
            ],
        ],
    },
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
        parent: "savestone-runtime",
        floors: &[
            &["manager", "tracer"],
            &["load", "save"],
            &["state"],
            &["registry"],
            &["model"],
            &["world"],
            &["host"],
            &["engine", "stored"],
            &["schema"],
            &["limits", "report", "settings", "shared"],
            &["error", "parallel", "progress"],
        ],
    },
    Floors {
        parent: "savestone-runtime::load",
        floors: &[
            &["arrival", "partial", "restore"],
            &["prepare", "resources", "respawn"],
            &["jobs", "models", "prepared", "steps"],
        ],
    },
    Floors {
        parent: "savestone-runtime::model",
        floors: &[
            &["collect", "readiness"],
            &["release"],
            &["tick"],
            &["cache", "keys", "new_objects"],
            &["collectors", "types"],
            &["actor", "bytes", "register"],
            &["collector", "factory"],
            &["hooks"],
            &["context", "statics"],
            &["object", "records", "static_model", "unread"],
        ],
    },
    Floors {
        parent: "savestone-runtime::save",
        floors: &[&["self", "leave"], &["models", "snapshot", "statics"]],
    },
    Floors {
        parent: "savestone-runtime::stored",
        floors: &[
            &["reset", "upgrade"],
            &["self"],
            &["single_value"],
            &["directory", "pending", "reconcile", "unloaded"],
            &["divide", "regroup"],
            &["copies"],
            &["records", "rows"],
            &[
                "block",
                "id_set",
                "link",
                "region_names",
                "renames",
                "shared_map",
                "versions",
            ],
        ],
    },
    Floors {
        parent: "savestone-runtime::world",
        floors: &[
            &["stream"],
            &["capture", "restore"],
            &["authored", "refresh", "teardown"],
            &["links", "placed"],
            &["owners", "tick"],
            &["link_index", "types"],
            &["encode"],
            &["live"],
        ],
    },
    Floors {
        parent: "savestone-runtime::world::restore",
        floors: &[
            &["replace"],
            &["create", "fill", "swap"],
            &["removed", "rollback"],
            &["created", "interleave", "level", "matching", "references"],
            &["decode"],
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
            &["convert"],
            &["decode"],
            &["encode", "report"],
            &["packed_floats", "path"],
            &["id", "limits", "nested", "printable", "value", "wire"],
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
            &["lock", "replace"],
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
