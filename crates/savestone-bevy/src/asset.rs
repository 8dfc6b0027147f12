//! Storing asset handles by path.

use bevy_asset::{Asset, AssetPath, AssetServer, Handle, uuid::Uuid};
use savestone::{Code, Key, SavedType, runtime::Restoring};
use serde::{Deserialize, Serialize};

use crate::Bevy;

/// What a stand-in stores in place of a [`Handle`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredHandle(Source);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Source {
    Path(String),
    Uuid(u128),
    /// The game made the asset while it ran.
    Unnamed,
}

impl StoredHandle {
    /// The path of `handle`, with its source and label, or its UUID.
    pub fn of<A: Asset>(handle: &Handle<A>) -> Self {
        Self(match (handle, handle.path()) {
            (Handle::Uuid(uuid, _), _) => Source::Uuid(uuid.as_u128()),
            (_, Some(path)) => Source::Path(path.to_string()),
            (_, None) => Source::Unnamed,
        })
    }

    /// Starts to load the asset, after the asset redirects of the migrations. If there is nothing to
    /// load it from, this adds a warning to the load's report and returns `None`.
    pub fn load<A: Asset>(&self, context: &mut Restoring<'_, Bevy>) -> Option<Handle<A>> {
        let (subject, problem) = match &self.0 {
            Source::Uuid(uuid) => return Some(Uuid::from_u128(*uuid).into()),
            Source::Unnamed => (
                A::short_type_path().to_owned(),
                "was made while the game ran, and has no path; make it again in a spawner"
                    .to_owned(),
            ),
            Source::Path(stored) => {
                let path = context.asset(stored);
                let server = context.world().get_resource::<AssetServer>();
                let problem = match (AssetPath::try_parse(&path), server) {
                    (Ok(path), Some(server)) => return Some(server.load(path.into_owned())),
                    (Err(error), _) => format!("is not an asset path: {error}"),
                    (_, None) => "cannot be loaded without `AssetPlugin`".to_owned(),
                };
                (format!("{path:?}"), problem)
            }
        };
        context
            .report()
            .add_warning(Code::MISSING_ASSET, subject, problem);
        None
    }
}

/// Stores a type that is one asset handle, such as `Mesh3d`, by the asset's path. For a type with
/// more in it, put a [`StoredHandle`] in a [stand-in](SavedType::stand_in).
///
/// ```
/// # use bevy_asset::{Asset, Handle};
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::{by_asset_path, prelude::*};
/// # #[derive(Asset, bevy_reflect::TypePath)] struct Image;
/// #[derive(Component)]
/// struct Icon(Handle<Image>);
///
/// bevy_app::App::new().save_component(by_asset_path("icon", |icon: &Icon| &icon.0, Icon));
/// ```
pub fn by_asset_path<C: 'static, A: Asset>(
    key: impl Into<Key<StoredHandle>>,
    handle: fn(&C) -> &Handle<A>,
    make: fn(Handle<A>) -> C,
) -> SavedType<Bevy, C> {
    SavedType::stand_in(
        key,
        move |live, _| StoredHandle::of(handle(live)),
        move |stored, context| stored.load(context).map(make),
    )
}
