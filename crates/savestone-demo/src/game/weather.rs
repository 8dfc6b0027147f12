//! The weather, written as a plugin would be: it is no entity, and it saves itself as a contributor.

use std::fmt;

use savestone::contributor::{
    BoxError, Context, Contributor, Descriptor, decode_payload, encode_payload,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Weather {
    #[default]
    Clear,
    Rain,
    /// Monsters cannot find their targets.
    Fog,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sky {
    pub(super) turn: u64,
    pub(super) weather: Weather,
}

impl Sky {
    /// Moves on by a turn, and says whether the weather changed.
    pub(super) fn advance(&mut self) -> bool {
        self.turn = self.turn.wrapping_add(1);
        let before = self.weather;
        self.weather = match before {
            Weather::Clear if self.turn.is_multiple_of(4) => Weather::Rain,
            Weather::Rain if self.turn.is_multiple_of(3) => Weather::Fog,
            Weather::Fog => Weather::Clear,
            unchanged => unchanged,
        };
        self.weather != before
    }
}

impl fmt::Display for Weather {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Clear => "clear",
            Self::Rain => "rainy",
            Self::Fog => "foggy",
        })
    }
}

/// Saves the [`Sky`] that the game lends.
pub(super) struct SaveSky;

impl Contributor for SaveSky {
    fn describe(&self) -> Descriptor {
        // Required, the default. That also keeps the saves of other games out.
        Descriptor::new("ferry.sky", 1).with_provider("weather")
    }

    fn capture(&mut self, game: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        Ok(encode_payload(game.get::<Sky>()?)?)
    }

    fn validate(&self, payload: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        decode_payload::<Sky>(payload)?;
        Ok(())
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context<'_>) -> Result<(), BoxError> {
        *game.get_mut::<Sky>()? = decode_payload(payload)?;
        Ok(())
    }

    fn reset(&mut self, game: &mut Context<'_>) -> Result<(), BoxError> {
        *game.get_mut::<Sky>()? = Sky::default();
        Ok(())
    }
}
