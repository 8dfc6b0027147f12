//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueHint};

/// Look inside, check, edit, compare and repair Savestone saves, without the game's code.
#[derive(Debug, Parser)]
#[command(
    name = "savestone",
    version,
    after_help = "\
Examples:
  savestone inspect quick.sav
  savestone export quick.sav -o quick.json    # then edit quick.json
  savestone import quick.json -o mended.sav
  savestone diff quick.sav mended.sav

Exit status: 0 for success; 1 for a damaged save, a refused input or a difference; 2 for a wrong call."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Report as JSON, for scripts
    #[arg(long, global = true, display_order = 100)]
    pub(crate) json: bool,
    /// A file with the key of encrypted saves: 32 bytes, or 64 hex digits. Otherwise the variable
    /// SAVESTONE_KEY may hold the digits
    #[arg(long, global = true, value_name = "FILE", display_order = 101)]
    pub(crate) key_file: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// List the slots in a folder, with their menu data and health
    #[command(after_help = "Example:\n  savestone list ~/.local/share/my-game/saves")]
    List {
        /// The folder of saves
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
    /// Show a save's header, contributors, regions and types, and what takes the space
    #[command(after_help = "Example:\n  savestone inspect quick.sav")]
    Inspect {
        /// The save
        file: PathBuf,
        /// Show every row of a table, not just the largest 20
        #[arg(long)]
        all: bool,
    },
    /// Check every byte of saves, and name what is damaged
    #[command(after_help = "Example:\n  savestone verify saves/*.sav")]
    Verify {
        /// The saves
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Write a whole save as JSON that you can read and edit
    #[command(after_help = "Examples:
  savestone export quick.sav -o quick.json
  savestone export quick.sav | jq .statics.game.value.gold")]
    Export(Export),
    /// Make a save from an export
    #[command(after_help = "Examples:
  savestone import quick.json -o mended.sav
  savestone import quick.json -o quick.sav --force --sensitive-from quick.sav
  jq '.statics.game.value.gold = 999' quick.json | savestone import - -o rich.sav")]
    Import(Import),
    /// Show what changed between two saves, by entity, key and field
    #[command(after_help = "Example:\n  savestone diff before.sav after.sav")]
    Diff(Diff),
    /// Salvage what verifies from a damaged save, and list what was lost
    #[command(after_help = "Example:\n  savestone repair broken.sav -o rescued.sav")]
    Repair(Repair),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(savestone completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Export {
    /// The save
    pub(crate) file: PathBuf,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// Include sensitive payloads
    #[arg(long)]
    pub(crate) reveal: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Import {
    /// The export, or - for standard input
    #[arg(value_name = "JSON")]
    pub(crate) export: PathBuf,
    /// The save to write
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: PathBuf,
    /// Replace FILE if it exists
    #[arg(long)]
    pub(crate) force: bool,
    /// Take the sensitive payloads that the export left out from this save
    #[arg(long, value_name = "SAVE", conflicts_with = "drop_sensitive")]
    pub(crate) sensitive_from: Option<PathBuf>,
    /// Go on without the sensitive payloads that the export left out
    #[arg(long)]
    pub(crate) drop_sensitive: bool,
    /// Write an unencrypted save, even from the export of an encrypted one
    #[arg(long)]
    pub(crate) plain: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Diff {
    /// The earlier save
    pub(crate) a: PathBuf,
    /// The later save
    pub(crate) b: PathBuf,
    /// Show what changed inside sensitive payloads
    #[arg(long)]
    pub(crate) reveal: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Repair {
    /// The damaged save, which is left as it is
    pub(crate) file: PathBuf,
    /// The save to write
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
    /// Replace OUT if it exists
    #[arg(long)]
    pub(crate) force: bool,
}
