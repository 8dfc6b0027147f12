//! Brings stored values up to today's types.

mod error;
mod read;
mod redirects;

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::error::{ReadError, ReadErrorKind};
use self::redirects::Redirects;
use crate::decode::{Member, Reading, Rename};
use crate::{BoxError, Encoder, ImportReport, ValueLimits};

/// Turns a block of one version into a block of the next.
type Upgrade =
    dyn Fn(&Reading<'_>, &[u8], &mut ImportReport) -> Result<Vec<u8>, ReadErrorKind> + Send + Sync;

#[derive(Clone)]
struct Step {
    from: u32,
    upgrade: Arc<Upgrade>,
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
        let upgrade = move |reading: &Reading<'_>, bytes: &[u8], report: &mut ImportReport| {
            let values = reading
                .values(bytes, report)
                .map_err(|source| ReadErrorKind::Decode {
                    version: from,
                    source,
                })?;
            let mut encoder = Encoder::with_limits(*reading.limits);
            for (index, old) in values.into_iter().enumerate() {
                let new = step(old).map_err(|error| ReadErrorKind::Step {
                    from,
                    index,
                    source: error.into().into(),
                })?;
                encoder.push(&new).map_err(|source| ReadErrorKind::Encode {
                    from,
                    index,
                    source,
                })?;
            }
            Ok(encoder.finish())
        };
        self.steps.push((
            type_name.into(),
            Step {
                from,
                upgrade: Arc::new(upgrade),
            },
        ));
        self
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
