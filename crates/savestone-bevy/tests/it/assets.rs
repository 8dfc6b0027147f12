use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetLoader, LoadContext, io::Reader, prelude::*, uuid::Uuid};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use savestone::Code;
use savestone_bevy::{AssetsLoaded, by_asset_path, prelude::*};

use crate::game::{Tag, of, round_trip, take};

#[derive(Asset, TypePath)]
struct Picture;

#[derive(Component)]
struct Icon(Handle<Picture>);

fn register(app: &mut App) {
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Picture>()
        .save_component(by_asset_path("icon", |icon: &Icon| &icon.0, Icon))
        .configure_saves(|saves| {
            let migrations = saves.register().migrations();
            migrations.rename_asset("old.png", "new.png");
            Ok(())
        });
}

#[test]
fn handles_come_back_by_path_label_redirect_or_uuid() {
    let built_in = Handle::<Picture>::from(Uuid::from_u128(77));
    let mut app = round_trip(register, |world| {
        for (tag, path) in [(1, "atlas.png#sword"), (2, "old.png")] {
            let handle = world.resource::<AssetServer>().load(path);
            world.spawn((Saved, Tag(tag), Icon(handle)));
        }
        world.spawn((Saved, Tag(3), Icon(built_in.clone())));
    });
    let mut icon = |tag| of::<Icon>(app.world_mut(), tag).unwrap().0.clone();
    assert_eq!(icon(1).path().unwrap().to_string(), "atlas.png#sword");
    assert_eq!(icon(2).path().unwrap().to_string(), "new.png");
    assert_eq!(icon(3), built_in);
}

#[test]
fn an_asset_without_a_path_is_left_out_with_a_warning() {
    let mut app = round_trip(register, |world| {
        let handle = world.resource_mut::<Assets<Picture>>().add(Picture);
        world.spawn((Saved, Tag(1), Icon(handle)));
    });
    let report = app.world_mut().load_game("slot").unwrap();
    assert_eq!(report.notes().count_code(Code::MISSING_ASSET), 1);
    assert!(of::<Icon>(app.world_mut(), 1).is_none());
}

#[test]
fn the_game_hears_when_the_assets_of_a_load_are_there_and_which_failed() {
    #[derive(TypePath)]
    struct Loader;

    impl AssetLoader for Loader {
        type Asset = Picture;
        type Settings = ();
        type Error = std::io::Error;

        async fn load(
            &self,
            _: &mut dyn Reader,
            (): &(),
            _: &mut LoadContext<'_>,
        ) -> std::io::Result<Picture> {
            Ok(Picture)
        }
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("there.png"), "").unwrap();
    let file_path = folder.path().to_str().unwrap();
    let register = |app: &mut App| {
        let assets = AssetPlugin {
            file_path: file_path.to_owned(),
            ..AssetPlugin::default()
        };
        app.add_plugins((TaskPoolPlugin::default(), assets))
            .init_asset::<Picture>()
            .register_asset_loader(Loader)
            .save_component(by_asset_path("icon", |icon: &Icon| &icon.0, Icon));
    };
    let mut app = round_trip(register, |world| {
        for (tag, path) in [(1, "there.png"), (2, "gone.png"), (3, "gone.png")] {
            let handle = world.resource::<AssetServer>().load(path);
            world.spawn((Saved, Tag(tag), Icon(handle)));
        }
    });
    let wait = |app: &mut App| {
        let heard = (0..30_000).find_map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            app.update();
            take::<AssetsLoaded>(app).pop()
        });
        Vec::from_iter(
            heard
                .unwrap()
                .failed
                .iter()
                .map(|(path, _)| path.to_string()),
        )
    };
    assert_eq!(wait(&mut app), ["gone.png"]);
    let there = of::<Icon>(app.world_mut(), 1).unwrap().0.clone();
    assert!(app.world().resource::<Assets<Picture>>().contains(&there));

    app.world_mut().load_game(LoadRequest::new_game()).unwrap();
    assert_eq!(wait(&mut app), [""; 0]);
}

#[cfg(feature = "reflect")]
#[test]
fn handles_in_a_reflected_type_come_back_at_any_depth_and_through_a_migration() {
    use std::collections::HashMap;

    use bevy_reflect::Reflect;
    use savestone_bevy::{Reflected, Slots, reflected};

    #[derive(Component, Reflect)]
    struct Album {
        pages: HashMap<u8, Vec<Option<Handle<Picture>>>>,
    }
    #[derive(Component, Reflect)]
    struct Pile(Vec<Handle<Picture>>);

    let slots = Slots::in_memory();
    let [mut old, mut same, mut patched] = [0; 3].map(|_| {
        let mut app = crate::game::bare_app(&slots, 0);
        register(&mut app);
        app
    });
    let world = old.save_component::<Album>(reflected("album")).world_mut();
    let handles = [
        world.resource::<AssetServer>().load("old.png"),
        Uuid::from_u128(77).into(),
        world.resource_mut::<Assets<Picture>>().add(Picture),
    ];
    world.spawn((
        Saved,
        Tag(1),
        Album {
            pages: [(1, handles.map(Some).into())].into(),
        },
    ));
    world.save_game("slot").unwrap();

    let pile = |album: &Album| Pile(album.pages.values().flatten().flatten().cloned().collect());
    let check = |Pile(handles): &Pile| {
        assert_eq!(handles[0].path().unwrap().to_string(), "new.png");
        assert_eq!(
            handles[1..],
            [Uuid::from_u128(77).into(), Handle::default()]
        );
    };
    let world = same.save_component::<Album>(reflected("album")).world_mut();
    let report = world.load_game("slot").unwrap();
    assert_eq!(report.notes().count_code(Code::MISSING_ASSET), 1);
    check(&pile(of(world, 1).unwrap()));

    patched.save_component::<Pile>(reflected(Key::new("album").with_version(2)));
    patched.configure_saves(|saves| {
        let step = move |old: Reflected<Album>| old.map(|album| pile(&album));
        saves.register().migrations().step("album", 1, step);
        Ok(())
    });
    patched.world_mut().load_game("slot").unwrap();
    check(of(patched.world_mut(), 1).unwrap());
}
