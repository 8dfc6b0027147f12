//! Storing asset handles by path.

use std::any::TypeId;

use bevy_asset::{Asset, AssetPath, AssetServer, Handle, UntypedHandle, uuid::Uuid};
use savestone::{Code, Key, SavedType, runtime::Restoring};
use serde::{Deserialize, Serialize};

use super::loading::Loading;
use crate::Bevy;

/// What a stand-in stores in place of a [`Handle`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredHandle(Source<u128>);

/// Where an asset comes from. `U` is the stored form of a UUID, which differs in a reflected type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Source<U> {
    Path(String),
    Uuid(U),
    /// The game made the asset while it ran.
    Unnamed,
}

impl StoredHandle {
    /// The path of `handle`, with its source and label, or its UUID.
    pub fn of<A: Asset>(handle: &Handle<A>) -> Self {
        Self(match (handle, handle.path()) {
            (Handle::Uuid(uuid, _), _) => Source::Uuid(uuid.as_u128()),
            (_, path) => Source::at(path),
        })
    }

    /// Starts to load the asset, after the asset redirects of the migrations. If there is nothing to
    /// load it from, this adds a warning to the load's report and returns `None`.
    /// [`AssetsLoaded`](crate::AssetsLoaded) tells when it is there.
    pub fn load<A: Asset>(&self, context: &mut Restoring<'_, Bevy>) -> Option<Handle<A>> {
        match &self.0 {
            Source::Uuid(uuid) => Some(Uuid::from_u128(*uuid).into()),
            source => {
                let handle = source.load(TypeId::of::<A>(), A::short_type_path(), context)?;
                handle.try_typed().ok()
            }
        }
    }
}

impl<U> Source<U> {
    pub(crate) fn at(path: Option<&AssetPath<'_>>) -> Self {
        path.map_or(Self::Unnamed, |path| Self::Path(path.to_string()))
    }

    /// Loads what is not a UUID, as [`StoredHandle::load`] says.
    pub(crate) fn load(
        &self,
        asset_type: TypeId,
        type_name: &str,
        context: &mut Restoring<'_, Bevy>,
    ) -> Option<UntypedHandle> {
        let (subject, problem) = if let Self::Path(stored) = self {
            let (path, world) = (context.asset(stored), context.world());
            let problem = match (
                AssetPath::try_parse(&path),
                world.get_resource::<AssetServer>(),
            ) {
                (Ok(path), Some(server)) => {
                    let handle = server
                        .load_builder()
                        .load_erased(asset_type, path.into_owned());
                    world
                        .get_resource_or_init::<Loading>()
                        .handles
                        .insert(handle.clone());
                    return Some(handle);
                }
                (Err(error), _) => format!("is not an asset path: {error}"),
                (_, None) => "cannot be loaded without `AssetPlugin`".to_owned(),
            };
            (format!("{path:?}"), problem)
        } else {
            let problem =
                "was made while the game ran, and has no path; make it again in a spawner";
            (type_name.to_owned(), problem.to_owned())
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
