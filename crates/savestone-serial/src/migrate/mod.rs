//! Brings stored values up to today's types.

mod edit;
mod error;
mod pattern;
mod read;
mod redirects;
mod regroup;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::error::{ReadError, ReadErrorKind};
use self::redirects::Redirects;
use self::regroup::Regrouping;
pub use self::{edit::Edit, redirects::NameKind, regroup::StoredValues};
use crate::decode::{Member, Reading, Rename};
use crate::{BoxError, EncodeError, Encoder, ImportReport, ValueLimits};

/// Turns a block of one version into a block of the next.
type Upgrade =
    dyn Fn(&Reading<'_>, &[u8], &mut ImportReport) -> Result<Vec<u8>, ReadErrorKind> + Send + Sync;

#[derive(Clone)]
struct Step {
    from: u32,
    upgrade: Arc<Upgrade>,
    /// What runs in its place where the other stored types are at hand.
    regrouping: Option<Regrouping>,
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step")
            .field("from", &self.from)
            .finish_non_exhaustive()
    }
}

/// How a game's stored types and names have changed since its first release.
///
/// Added, removed and reordered fields need nothing here. A rename needs a redirect, and any other
/// change a step. Steps and renames name a type by the name of its [`Key`](crate::Key), today's or an
/// earlier one, and never by its Rust name. They may be registered in any order.
///
/// ```
/// use savestone_serial::{ImportReport, Key, Migrations, to_bytes};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Serialize, Deserialize)]
/// struct PurseV1 { gold: u32 }
/// #[derive(Serialize, Deserialize)]
/// struct Purse { copper: u64 }
/// const PURSE: Key<Purse> = Key::new("purse").with_version(2);
///
/// let mut migrations = Migrations::new();
/// migrations.step("purse", 1, |old: PurseV1| Purse { copper: u64::from(old.gold) * 100 });
///
/// let saved = to_bytes(&PurseV1 { gold: 3 })?;
/// let mut report = ImportReport::new();
/// assert_eq!(migrations.read(&PURSE, 1, &saved, &mut report)?.copper, 300);
/// assert_eq!(report.migrated_to_version(), Some(2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Migrations {
    steps: Vec<(String, Step)>,
    renames: Vec<(String, Rename)>,
    types: Redirects,
    keys: Redirects,
    regions: Redirects,
    content: Redirects,
    assets: Redirects,
    preferred: BTreeSet<String>,
    limits: ValueLimits,
}

macro_rules! redirects {
    ($($table:ident: $rename:ident, $today:ident, $what:literal;)*) => {$(
        #[doc = concat!("Redirects ", $what, " that has changed. Renames may form a chain. One that goes")]
        /// back to an earlier name makes that name current again.
        pub fn $rename(&mut self, old: impl Into<String>, new: impl Into<String>) -> &mut Self {
            self.$table.add(old.into(), new.into());
            self
        }

        #[doc = concat!("Today's form of ", $what, ", after every [`", stringify!($rename), "`](Self::", stringify!($rename), ").")]
        #[must_use]
        pub fn $today<'a>(&'a self, stored: &'a str) -> &'a str {
            self.$table.today(stored)
        }
    )*};
}

impl Migrations {
    /// No steps and no redirects, under the default [`ValueLimits`].
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the step that turns version `from_version` of a stored type into the next version.
    ///
    /// `type_name` is the name of its key, whose version must be raised too: until then reads fail.
    /// It may also name a [nested type](crate::Nested), wherever that is stored.
    /// `Old` is read as tolerantly as any type, so it can be the last form that the version had.
    pub fn step<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        type_name: impl Into<String>,
        from_version: u32,
        step: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> &mut Self {
        self.try_step(type_name, from_version, move |old| {
            Ok::<_, Infallible>(step(old))
        })
    }

    /// Like [`step`](Self::step), for a step that can refuse a value.
    pub fn try_step<Old: DeserializeOwned, New: Serialize, E: Into<BoxError>>(
        &mut self,
        type_name: impl Into<String>,
        from_version: u32,
        step: impl Fn(Old) -> Result<New, E> + Send + Sync + 'static,
    ) -> &mut Self {
        let from = from_version;
        self.add_step(
            type_name.into(),
            from,
            None,
            move |reading, bytes, report| {
                let mut encoder = Encoder::with_limits(*reading.limits);
                for (index, old) in read_old(reading, from, bytes, report)?
                    .into_iter()
                    .enumerate()
                {
                    let new = step(old).map_err(|error| step_failed(from, index, error.into()))?;
                    encoder.push(&new).map_err(unwritable(from, index))?;
                }
                Ok(encoder.finish())
            },
        )
    }

    fn add_step(
        &mut self,
        type_name: String,
        from: u32,
        regrouping: Option<Regrouping>,
        upgrade: impl Fn(&Reading<'_>, &[u8], &mut ImportReport) -> Result<Vec<u8>, ReadErrorKind>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self {
        let upgrade = Arc::new(upgrade);
        self.steps.push((
            type_name,
            Step {
                from,
                upgrade,
                regrouping,
            },
        ));
        self
    }

    /// The version that the steps lead to, for each name that has any, today's or an earlier one.
    #[must_use]
    pub fn latest_versions(&self) -> BTreeMap<&str, u32> {
        let names = self.steps.iter().map(|(name, _)| self.type_name(name));
        let latest = |name| {
            let last = self
                .of_type(&self.steps, name)
                .map(|step| step.from)
                .max()?;
            Some((name, last.saturating_add(1)))
        };
        names
            .chain(self.types.old_names())
            .filter_map(latest)
            .collect()
    }

    /// Redirects a field of a stored type, or of any struct inside it. `type_name` is the name of
    /// its key.
    ///
    /// It applies to each struct that has a field `new` and none called `old`. To single one out,
    /// put its Rust name (for a struct variant, its enum's) first: `"Item::qty"`. Names that swap or
    /// are used again for something else need a [`step`](Self::step).
    ///
    /// A read that uses it leaves an info with [`Code::RENAMED`](crate::Code::RENAMED).
    pub fn rename_field(
        &mut self,
        type_name: impl Into<String>,
        old: impl Into<String>,
        new: impl Into<String>,
    ) -> &mut Self {
        self.rename(type_name.into(), Member::Field, old.into(), new.into())
    }

    /// Redirects a variant of any enum inside a stored type, by the rules of
    /// [`rename_field`](Self::rename_field).
    pub fn rename_variant(
        &mut self,
        type_name: impl Into<String>,
        old: impl Into<String>,
        new: impl Into<String>,
    ) -> &mut Self {
        self.rename(type_name.into(), Member::Variant, old.into(), new.into())
    }

    fn rename(&mut self, type_name: String, member: Member, old: String, new: String) -> &mut Self {
        // It is natural to spell both names the same way, as in `Item::qty` to `Item::count`.
        let owner = old.rfind("::").map_or("", |end| &old[..end + 2]);
        let new = new.strip_prefix(owner).unwrap_or(&new).to_owned();
        self.renames.push((type_name, Rename { member, old, new }));
        self
    }

    redirects! {
        types: rename_type, type_name, "a stored type name";
        keys: rename_save_key, key, "the key of an object or a placed actor";
        regions: rename_region, region, "a region name";
        content: rename_content, content, "a mod's or DLC's id";
        assets: rename_asset, asset, "an asset path";
    }

    /// The names of this kind that are redirected.
    pub fn old_names(&self, kind: NameKind) -> impl Iterator<Item = &str> {
        match kind {
            NameKind::Type => self.types.old_names(),
            NameKind::Key => self.keys.old_names(),
            NameKind::Region => self.regions.old_names(),
        }
    }

    /// Where a save holds something under both an old and a new name, takes the one under this `name`.
    /// Without this, the save's own history decides, and failing that the newest name wins.
    pub fn prefer_name(&mut self, name: impl Into<String>) -> &mut Self {
        self.preferred.insert(name.into());
        self
    }

    /// Whether [`prefer_name`](Self::prefer_name) was given this name.
    #[must_use]
    pub fn is_preferred(&self, name: &str) -> bool {
        self.preferred.contains(name)
    }

    /// The limits that reads are held to.
    #[must_use]
    pub fn limits(&self) -> &ValueLimits {
        &self.limits
    }

    /// Changes the limits that reads are held to.
    pub fn set_limits(&mut self, limits: ValueLimits) {
        self.limits = limits;
    }
}

/// Reads the values that the step from version `from` takes.
fn read_old<T: DeserializeOwned>(
    reading: &Reading<'_>,
    from: u32,
    bytes: &[u8],
    report: &mut ImportReport,
) -> Result<Vec<T>, ReadErrorKind> {
    let values = reading.values(bytes, report);
    values.map_err(|source| ReadErrorKind::Decode {
        version: from,
        source,
    })
}

fn step_failed(from: u32, index: usize, source: BoxError) -> ReadErrorKind {
    let source = source.into();
    ReadErrorKind::Step {
        from,
        index,
        source,
    }
}

fn unwritable(from: u32, index: usize) -> impl FnOnce(EncodeError) -> ReadErrorKind {
    move |source| ReadErrorKind::Encode {
        from,
        index,
        source,
    }
}
