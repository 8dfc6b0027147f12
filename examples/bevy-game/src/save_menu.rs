//! A main menu with "continue" and a list of saves, and a pause menu. Each button has a key.
//!
//! To use it, copy this file and add `plugin`. It needs a state `Screen` with `Menu` and `Playing`.

use bevy::{
    asset::RenderAssetUsages,
    image::{CompressedImageFormats, ImageSampler, ImageType},
    prelude::*,
};
use savestone_bevy::{
    Thumbnail,
    prelude::*,
    savestone::{Pending, StoreError},
};

use crate::Screen;

const SLOT_KEYS: [KeyCode; 3] = [KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3];

#[derive(SubStates, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Playing)]
pub enum Pause {
    #[default]
    Running,
    Paused,
}

#[derive(Component, Clone)]
enum Action {
    NewGame,
    Continue,
    Load(String),
    Resume,
    SaveAndQuit,
    Exit,
}

#[derive(Component)]
struct Shortcut(KeyCode);

#[derive(Component)]
struct Panel;

/// The line that shows the last error.
#[derive(Component)]
struct Notice;

/// A picture that storage has yet to deliver.
#[derive(Component)]
struct Picture(Pending<Result<Option<Thumbnail>, StoreError>>);

pub fn plugin(app: &mut App) {
    app.add_sub_state::<Pause>()
        .add_systems(Startup, |mut commands: Commands| {
            let place = Node {
                align_self: AlignSelf::End,
                ..default()
            };
            commands.spawn((Notice, Text::default(), place));
        })
        .add_systems(OnEnter(Screen::Menu), |mut commands: Commands| {
            commands.list_saves()
        })
        .add_systems(OnEnter(Pause::Paused), show_pause_menu)
        .add_systems(OnExit(Pause::Paused), |mut time: ResMut<Time<Virtual>>| {
            time.unpause()
        })
        .add_systems(
            Update,
            (act, show_pictures, pause.run_if(in_state(Pause::Running))),
        )
        .add_observer(show_main_menu)
        .add_observer(on_saved)
        .add_observer(on_loaded);
}

fn panel() -> impl Bundle {
    let layout = Node {
        margin: UiRect::all(auto()),
        padding: UiRect::all(px(12)),
        flex_direction: FlexDirection::Column,
        row_gap: px(6),
        ..default()
    };
    (Panel, layout, BackgroundColor(Color::srgb_u8(24, 24, 30)))
}

fn button(label: impl Into<String>, key: KeyCode, action: Action) -> impl Bundle {
    let layout = Node {
        padding: UiRect::axes(px(10), px(5)),
        align_items: AlignItems::Center,
        justify_content: JustifyContent::SpaceBetween,
        column_gap: px(16),
        ..default()
    };
    let colour = BackgroundColor(Color::srgb_u8(56, 56, 70));
    (
        Button,
        Shortcut(key),
        action,
        layout,
        colour,
        children![Text::new(label)],
    )
}

fn show_main_menu(
    listed: On<SavesListed>,
    screen: Res<State<Screen>>,
    panels: Query<Entity, With<Panel>>,
    mut notice: Single<&mut Text, With<Notice>>,
    mut savestone: ResMut<Savestone>,
    mut commands: Commands,
) {
    let (Screen::Menu, Some(saves)) = (screen.get(), savestone.saves()) else {
        return;
    };
    if let Err(error) = &listed.result {
        notice.0 = error.to_string();
    }
    let slots = listed.result.as_deref().unwrap_or_default();
    info!("The menu lists {} save(s)", slots.len());
    panels.iter().for_each(|old| commands.entity(old).despawn());
    let mut menu = commands.spawn((panel(), DespawnOnExit(Screen::Menu)));
    if !slots.is_empty() {
        menu.with_child(button("[C] Continue", KeyCode::KeyC, Action::Continue));
    }
    menu.with_child(button("[N] New game", KeyCode::KeyN, Action::NewGame));
    for ((number, key), slot) in (1..).zip(SLOT_KEYS).zip(slots) {
        let label = match &slot.header {
            Some(header) => {
                let (kind, seconds) = (header.kind, header.play_time.as_secs());
                format!(
                    "[{number}] {kind:?} save, {}:{:02}",
                    seconds / 60,
                    seconds % 60
                )
            }
            None => format!("[{number}] {}, unreadable", slot.name),
        };
        let picture = Picture(saves.slots().thumbnail(&slot.name));
        let size = Node {
            width: px(128),
            height: px(72),
            ..default()
        };
        menu.with_children(|menu| {
            let action = Action::Load(slot.name.clone());
            menu.spawn(button(label, key, action))
                .with_child((picture, size));
        });
    }
    menu.with_child(button("[X] Exit", KeyCode::KeyX, Action::Exit));
}

fn show_pictures(
    mut pictures: Query<(Entity, &mut Picture)>,
    mut images: ResMut<Assets<Image>>,
    mut commands: Commands,
) {
    for (entity, mut picture) in &mut pictures {
        let Some(read) = picture.0.poll() else {
            continue;
        };
        commands.entity(entity).try_remove::<Picture>();
        if let Ok(Some(thumbnail)) = read
            && let Ok(image) = Image::from_buffer(
                &thumbnail.bytes,
                ImageType::MimeType(&thumbnail.media_type),
                CompressedImageFormats::NONE,
                true,
                ImageSampler::Default,
                RenderAssetUsages::default(),
            )
        {
            commands
                .entity(entity)
                .try_insert(ImageNode::new(images.add(image)));
        }
    }
}

fn pause(keys: Res<ButtonInput<KeyCode>>, mut next: ResMut<NextState<Pause>>) {
    if keys.just_pressed(KeyCode::Escape) {
        next.set(Pause::Paused);
    }
}

fn show_pause_menu(mut time: ResMut<Time<Virtual>>, mut commands: Commands) {
    info!("Paused");
    time.pause();
    let buttons = children![
        button("[R] Resume", KeyCode::KeyR, Action::Resume),
        button("[S] Save and quit", KeyCode::KeyS, Action::SaveAndQuit),
        button("[X] Exit", KeyCode::KeyX, Action::Exit),
    ];
    commands.spawn((panel(), DespawnOnExit(Pause::Paused), buttons));
}

fn act(
    buttons: Query<(Ref<Interaction>, &Shortcut, &Action)>,
    keys: Res<ButtonInput<KeyCode>>,
    mut panels: Query<&mut Visibility, With<Panel>>,
    mut commands: Commands,
) {
    for (interaction, Shortcut(key), action) in &buttons {
        let is_clicked = interaction.is_changed() && *interaction == Interaction::Pressed;
        if !is_clicked && !keys.just_pressed(*key) {
            continue;
        }
        match action {
            Action::NewGame => _ = commands.load_game(LoadRequest::new_game()),
            Action::Continue => _ = commands.load_game(LoadRequest::latest()),
            Action::Load(slot) => _ = commands.load_game(slot.as_str()),
            Action::Resume => commands.set_state(Pause::Running),
            Action::SaveAndQuit => {
                // The thumbnail shows this frame.
                panels
                    .iter_mut()
                    .for_each(|mut panel| *panel = Visibility::Hidden);
                commands.save_game(SaveRequest::quick());
                commands.set_state(Screen::Menu);
            }
            Action::Exit => _ = commands.write_message(AppExit::Success),
        }
    }
}

fn on_saved(
    saved: On<SaveFinished>,
    mut notice: Single<&mut Text, With<Notice>>,
    mut commands: Commands,
) {
    match &saved.result {
        Ok(_) => commands.list_saves(),
        Err(error) => notice.0 = format!("The game was not saved: {error}"),
    }
}

fn on_loaded(
    loaded: On<LoadFinished>,
    mut notice: Single<&mut Text, With<Notice>>,
    mut commands: Commands,
) {
    notice.clear();
    match &loaded.result {
        Ok(_) => commands.set_state(Screen::Playing),
        Err(error) => notice.0 = format!("The game was not loaded: {error}"),
    }
}
