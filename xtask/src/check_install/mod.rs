//! `cargo xtask check-install`: uses Savestone from outside the checkout, as a user would.
//!
//! It builds and runs `xtask/game`, installs the `savestone` binary and runs that on the game's
//! saves: once from the `.crate` files, and once from a git URL.

mod source;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use self::source::Source;
use crate::{
    Result, cargo,
    workspace::{Member, Workspace},
};

const GAME: &str = "savestone-install-game";
const TOOL: &str = "savestone-cli";

pub(crate) fn run() -> Result {
    let workspace = Workspace::ours()?;
    type Make = fn(&Trial<'_>) -> Result<Source>;
    let ways: [(&str, Make); 2] = [
        ("the packaged crates", Source::packages),
        ("a git URL", Source::git),
    ];
    for (name, make) in ways {
        println!("==> From {name}");
        let (start, outside) = (Instant::now(), tempfile::tempdir()?);
        let trial = Trial {
            workspace: &workspace,
            outside: outside.path(),
            target: workspace.target_directory.join("install"),
        };
        let source = make(&trial)?;
        trial.play(&trial.build_game(&source)?, &trial.install_tool(&source)?)?;
        println!("==> From {name}: passed in {:.1?}", start.elapsed());
    }
    Ok(())
}

/// One way of getting Savestone, tried in a folder outside the checkout.
struct Trial<'a> {
    workspace: &'a Workspace,
    outside: &'a Path,
    /// All trials share it, so other people's crates are built once.
    target: PathBuf,
}

impl Trial<'_> {
    fn member(&self, name: &str) -> Result<&Member> {
        let member = self.workspace.member(name);
        member.ok_or_else(|| format!("the workspace has no {name}").into())
    }

    /// It starts in the checkout, to have the same toolchain and registry settings as any build.
    fn cargo(&self, arguments: &str) -> Command {
        let mut command = cargo::command(&cargo::root(), arguments);
        command
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0");
        command
    }

    fn build_game(&self, source: &Source) -> Result<PathBuf> {
        let (game, folder) = (self.member(GAME)?, self.outside.join("game"));
        fs::create_dir_all(folder.join("src"))?;
        let main = fs::read(game.folder().join("src/main.rs"))?;
        fs::write(folder.join("src/main.rs"), main)?;
        seed_lock(&folder)?;
        let manifest = folder.join("Cargo.toml");
        fs::write(&manifest, self.manifest(game, source))?;

        let cargo = |arguments| {
            let mut command = self.cargo(arguments);
            command.arg("--manifest-path").arg(&manifest);
            command.args(source.patches(self.workspace.published_libraries()));
            command
        };
        let tree = cargo::output(&mut cargo("tree --prefix none"))?;
        for library in self.workspace.published_libraries() {
            let start = format!("{} v{} (", library.name, library.version);
            let used = tree.lines().find_map(|line| line.strip_prefix(&start));
            if !used.is_some_and(|place| source.is_at(library, place)) {
                let name = &library.name;
                return Err(format!("the game does not take {name} from there:\n{tree}").into());
            }
        }
        cargo::built(&mut cargo("build"), GAME)
    }

    /// The game's own manifest, with nothing that it takes from the workspace.
    fn manifest(&self, game: &Member, source: &Source) -> String {
        let mut manifest = format!(
            "[workspace]\n[package]\nname = {GAME:?}\nedition = {:?}\n[dependencies]\n",
            game.edition
        );
        for used in &game.dependencies {
            let origin = match self.workspace.member(&used.name) {
                Some(ours) => source.dependency(ours),
                None => format!("version = {:?}", used.req),
            };
            manifest += &format!(
                "{} = {{ {origin}, default-features = {}, features = {:?} }}\n",
                used.name, used.uses_default_features, used.features
            );
        }
        manifest
    }

    fn install_tool(&self, source: &Source) -> Result<PathBuf> {
        // This one command does not look for the checkout's settings by itself.
        let mut install = self.cargo("install --debug --locked --config .cargo/config.toml");
        source.offer_tool(self, &mut install)?;
        cargo::run(install.arg("--root").arg(self.outside))?;
        let binary = format!("bin/savestone{}", env::consts::EXE_SUFFIX);
        Ok(self.outside.join(binary))
    }

    fn play(&self, game: &Path, tool: &Path) -> Result {
        let saves = self.outside.join("saves");
        fs::create_dir(&saves)?;
        let expect = |program, arguments: &str, expected: &str| -> Result {
            let printed = cargo::run_in(&saves, program, arguments)?;
            if !printed.contains(expected) {
                return Err(format!("`{arguments}` gave no `{expected}`, but:\n{printed}").into());
            }
            Ok(())
        };
        expect(game, "save", "saved")?;
        expect(game, "load", "plain [250], hecs [70], bevy [100]")?;
        for (slot, value) in [("plain", 250), ("hecs", 70), ("bevy", 100)] {
            cargo::run_in(&saves, tool, &format!("verify {slot}.sav"))?;
            let exported = format!("\"gold\": {value}");
            expect(tool, &format!("export {slot}.sav"), &exported)?;
        }
        Ok(())
    }
}

/// Starts a package off with the versions that the workspace has tested, and most likely fetched.
fn seed_lock(package: &Path) -> Result {
    fs::copy(cargo::root().join("Cargo.lock"), package.join("Cargo.lock"))?;
    Ok(())
}
