use std::fs;

use super::Floors;
use crate::{Result, workspace};

/// Checks a crate called `game`, which has these files under `src`.
fn check(table: &[Floors], files: &[(&str, &str)]) -> Result<Vec<String>> {
    let root = workspace::sample(&[("crates/game", "")]);
    for (file, text) in files {
        let file = root.path().join("crates/game/src").join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    super::violations(root.path(), table)
}

const fn floors(parent: &'static str, floors: &'static [&'static [&'static str]]) -> Floors {
    Floors { parent, floors }
}

const LIB: &str = "
    mod top; mod left; mod right; mod bottom;
    pub use top::{Manager, Manager as Boss, inner::*};
    pub use self::bottom::Error;
    pub use std::fmt::Debug;
    #[cfg(unix)] pub use bottom::Platform;
    #[cfg(windows)] pub use top::Platform;
    pub type Alias = top::Manager;";

const TOP: &str = "
    pub struct Manager;
    pub mod inner { pub struct Deep; }
    #[macro_export] macro_rules! exported { () => {} }";

/// The violations in a crate of three floors, with this code in `left`, on the middle one.
fn with_left(code: &str) -> Vec<String> {
    let table = [floors("game", &[&["top"], &["left", "right"], &["bottom"]])];
    let files = [
        ("lib.rs", LIB),
        ("top.rs", TOP),
        ("left.rs", code),
        ("right.rs", ""),
        ("bottom/mod.rs", "pub struct Error;"),
    ];
    check(&table, &files).unwrap()
}

#[test]
fn a_violation_names_the_file_the_line_and_both_modules() {
    let code =
        "use crate::{\n    Error,\n    Manager,\n};\nfn f(_: Manager, _: crate::right::Peer) {}";
    assert_eq!(
        with_left(code),
        [
            "crates/game/src/left.rs:3: `left` must not import from `top` (crate::top::Manager)",
            "crates/game/src/left.rs:5: `left` must not import from `right` (crate::right::Peer)",
        ]
    );
}

#[test]
fn each_way_of_importing_upwards_is_caught() {
    for code in [
        "use crate::top;",
        "use crate::r#top::Manager;",
        "use crate::top::{self as up};",
        "use crate::{bottom::Error, top::{inner::{Deep}}};",
        "use {std::fmt, crate::top::Manager as Renamed};",
        "use crate::top::Manager as _;",
        "use crate::top::*;",
        "pub use crate::top::Manager;",
        "use super::top::Manager;",
        "use self::super::top::Manager;",
        "use crate as root; fn f(_: root::top::Manager) {}",
        "use crate::{self as root}; use self::root::Manager;",
        // Through the re-exports of lib.rs.
        "use crate::{Error, Manager};",
        "use super::Boss;",
        "use crate::Deep;",
        "use crate::Platform;",
        "fn f() { crate::exported!(); }",
        // Without a `use` at the top of the file.
        "fn f() { use crate::top::Manager; }",
        "fn f() { crate::top::run(); }",
        "fn f() { crate::Manager::new(); }",
        "fn f() { let crate::Manager { .. } = g(); }",
        "fn f() { g::<Vec<crate::Manager>>(); }",
        "fn f() { <u8 as crate::top::Trait>::g(); }",
        "fn f(_: impl super::top::Trait) {}",
        "struct S(Option<crate::top::Manager>);",
        "impl crate::Manager {}",
        // In macros and attributes.
        "fn f() { crate::top::call!(); }",
        "fn f() { assert!(matches!(x, Some(crate::Manager { .. }))); }",
        "fn f() { any!(a => [super::top::run::<u8>()]; b); }",
        "any! { struct S { field: crate::Manager } }",
        "any! { use crate::{bottom::Error, top::Manager}; }",
        "macro_rules! m { ($name:ident) => { $crate::top::$name() } }",
        "#[error(\"{}\", crate::top::NAME)] struct S;",
        "struct S(#[serde(with = \"crate::top\")] u8);",
        // In inline modules, and behind `cfg`.
        "mod a { mod b { use super::super::super::top::Manager; } }",
        "#[cfg(target_arch = \"wasm32\")] use crate::Manager;",
        "#[cfg(not(test))] mod a { use crate::Manager; }",
        "#[cfg(any(test, feature = \"testing\"))] mod a { use crate::Manager; }",
    ] {
        let expected = "crates/game/src/left.rs:1: `left` must not import from `top` (";
        let found = with_left(code);
        assert!(
            matches!(&found[..], [only] if only.starts_with(expected)),
            "{code}: {found:?}"
        );
    }
}

#[test]
fn downward_imports_docs_tests_and_lookalikes_pass() {
    for code in [
        "use crate::{Debug, Error, bottom::*, left::Own};",
        "/// See [`crate::Manager`] and [it](crate::top).\nfn f() {}",
        "#[cfg(test)] mod tests { use crate::{Manager, *}; }",
        "#[cfg(all(unix, test))] mod tests;",
        "fn f(top: u8) { println!(\"crate::top {}\", top); }",
        "use top::Manager; use ::top::Other; fn f(_: other::top::Manager) {}",
        "mod top { pub struct Manager; } use self::top::Manager;",
        "mod a { use super::top; pub(in crate::left) fn f() {} }",
        "mod a { pub use super::*; } pub use a::*; fn f(_: Unknown) {}",
        "any! { pub(crate) struct S; }",
    ] {
        assert_eq!(with_left(code), [""; 0], "{code}");
    }
}

#[test]
fn the_crate_root_is_no_way_around_the_floors() {
    let at = "crates/game/src/left.rs:1: `left` must not import";
    assert_eq!(
        with_left("use crate::Alias;"),
        [format!("{at} from the crate root (crate::Alias)")]
    );
    for glob in ["use crate::*;", "use super::*;"] {
        assert_eq!(
            with_left(glob),
            [format!("{at} crate::*, which reaches every floor")]
        );
    }
}

#[test]
fn a_nested_module_has_floors_of_its_own() {
    let table = [floors(
        "game::world",
        &[&["stream"], &["capture", "restore"], &["actors"]],
    )];
    let world = "mod stream; mod capture; mod restore; mod actors;
        pub use stream::{Streamer, stream};";
    let files = [
        ("lib.rs", "mod other; mod world; pub use world::Streamer;"),
        ("other.rs", "use crate::world::Streamer;"),
        ("world.rs", world),
        ("world/stream.rs", "use super::{actors, capture::Capture};"),
        ("world/capture/mod.rs", "mod rows; use crate::other;"),
        ("world/capture/rows.rs", "use super::super::restore::Step;"),
        (
            "world/restore.rs",
            "use crate::world;\nfn f() { world::stream(); }",
        ),
        ("world/actors.rs", "use crate::Streamer;"),
    ];
    let expected = [
        "actors.rs:1: `world::actors` must not import from `world::stream` (crate::world::stream::Streamer)",
        "capture/rows.rs:1: `world::capture` must not import from `world::restore` (crate::world::restore::Step)",
        "restore.rs:2: `world::restore` must not import from `world::stream` (crate::world::stream::stream)",
    ];
    assert_eq!(
        check(&table, &files).unwrap(),
        expected.map(|it| format!("crates/game/src/world/{it}"))
    );
}

#[test]
fn a_parents_own_items_can_be_given_a_floor() {
    let table = [floors("game::wire", &[&["reader"], &["self"]])];
    let found = |own_code| {
        let lib = format!(
            "mod wire {{ mod reader {{ use super::Layout; }} pub use reader::Reader; {own_code} }}"
        );
        check(&table, &[("lib.rs", &lib)]).unwrap()
    };
    assert_eq!(found("trait Layout {}"), [""; 0]);
    assert_eq!(
        found("trait Layout { fn read(_: Reader); }"),
        [
            "crates/game/src/lib.rs:1: `wire` itself must not import from `wire::reader` \
          (crate::wire::reader::Reader)"
        ]
    );
}

#[test]
fn the_table_must_list_exactly_the_modules_that_exist() {
    let table = [
        floors("game", &[&["a", "gone"], &["a"]]),
        floors("game::missing", &[]),
        floors("absent", &[]),
    ];
    let lib = "mod a {} #[cfg(windows)] mod extra {} #[cfg(test)] mod tests {}";
    assert_eq!(
        check(&table, &[("lib.rs", lib)]).unwrap(),
        [
            "game::gone is listed, but does not exist",
            "game::a is listed twice",
            "game::extra is not listed",
            "game::missing is listed, but does not exist",
            "absent is listed, but does not exist",
        ]
    );
}

#[test]
fn source_that_cannot_be_read_fails_the_check() {
    for (lib, expected) in [
        ("mod a;", "a.rs: "),
        ("\nfn 1() {}", "lib.rs:2: "),
        ("#[path = \"b.rs\"] mod a;", "`#[path]` is not supported"),
    ] {
        let error = check(&[floors("game", &[&["a"]])], &[("lib.rs", lib)]).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
