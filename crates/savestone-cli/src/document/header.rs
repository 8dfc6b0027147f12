//! The header, in both directions.

use std::{collections::BTreeMap, str::FromStr, time::Duration};

use savestone_format::{Content, Header, ParseError, SaveKind, Timestamp};

use crate::json::{Json, Node, Parsed};

const KINDS: [SaveKind; 3] = [SaveKind::Manual, SaveKind::Quick, SaveKind::Auto];

pub(crate) fn header_to_json(header: &Header) -> Json<'_> {
    fn versions(versions: &BTreeMap<String, u32>) -> Json<'_> {
        Json::by_name(
            versions
                .iter()
                .map(|(name, &it)| (name.as_str(), it.into())),
        )
    }
    let content = header.content.iter();
    let content = content.map(|it| {
        Json::object([])
            .with("id", &it.id)
            .with("version", &it.version)
    });
    let play_time = Json::object([])
        .with("seconds", header.play_time.as_secs())
        .with("nanos", header.play_time.subsec_nanos());
    Json::object([])
        .with("title", &header.title)
        .with("level", &header.level)
        .with("kind", header.kind.to_string())
        .with("saved_at_unix_ms", header.saved_at.unix_millis())
        .with("play_time", play_time)
        .with("game_version", &header.game_version)
        .with("content", Json::array(content))
        .with("playthrough", header.playthrough.to_string())
        .with("lineage", header.lineage.to_string())
        .with("data_version", header.versions.data)
        .with("type_versions", versions(&header.versions.types))
        .with(
            "contributor_schemas",
            versions(&header.versions.contributors),
        )
}

pub(super) fn header_from_json(node: &Node) -> Parsed<Header> {
    let fields = node.fields(&[
        "title",
        "level",
        "kind",
        "saved_at_unix_ms",
        "play_time",
        "game_version",
        "content",
        "playthrough",
        "lineage",
        "data_version",
        "type_versions",
        "contributor_schemas",
    ])?;
    let kind = fields.need("kind")?;
    let known = KINDS
        .into_iter()
        .find(|it| kind.text().is_ok_and(|name| name == it.to_string()));
    let mut header = Header::default();
    header.title = fields.text("title")?;
    header.level = fields.text("level")?;
    header.kind = known.ok_or_else(|| kind.expected(r#""manual", "quick" or "auto""#))?;
    header.saved_at = Timestamp::from_unix_millis(fields.need("saved_at_unix_ms")?.integer()?);
    header.play_time = duration(fields.need("play_time")?)?;
    header.game_version = fields.text("game_version")?;
    header.content = fields.need("content")?.list(|node| {
        let fields = node.fields(&["id", "version"])?;
        Ok(Content::new(fields.text("id")?, fields.text("version")?))
    })?;
    header.playthrough = parsed(fields.need("playthrough")?)?;
    header.lineage = parsed(fields.need("lineage")?)?;
    header.versions.data = fields.need("data_version")?.integer()?;
    header.versions.types = fields.need("type_versions")?.by_name(Node::integer)?;
    header.versions.contributors = fields.need("contributor_schemas")?.by_name(Node::integer)?;
    Ok(header)
}

fn parsed<T: FromStr<Err = ParseError>>(node: &Node) -> Parsed<T> {
    node.text()?
        .parse()
        .map_err(|error: ParseError| node.mistake(error.to_string()))
}

fn duration(node: &Node) -> Parsed<Duration> {
    let fields = node.fields(&["seconds", "nanos"])?;
    let nanos = fields.need("nanos")?;
    match nanos.integer()? {
        1_000_000_000.. => Err(nanos.expected("less than a second of nanoseconds")),
        nanos => Ok(Duration::new(fields.need("seconds")?.integer()?, nanos)),
    }
}
