//! Layouts as JSON. Whatever has an order is a list, since tools reorder keys.

use foldhash::HashSet;

use super::layout::{Field, Layout, MapLayout, Scalar};
use crate::{
    json::{Json, Kind, Node, Parsed},
    terminal::quoted,
};

const UNKNOWN: &str = "unknown";
const OPTIONAL: &str = "optional";

impl Layout {
    pub(crate) fn to_json(&self) -> Json<'static> {
        let named = |name: &str, json| (crate::json::key_of(name).into_owned().into(), json);
        let (kind, content) = match self {
            Self::Unknown => return UNKNOWN.into(),
            Self::Scalar(scalar) => return scalar.name().into(),
            Self::Option(content) => ("option", content.to_json()),
            Self::List(element) => ("list", element.to_json()),
            Self::Tuple(elements) => ("tuple", Json::array(elements.iter().map(Self::to_json))),
            Self::Map(map) => {
                let json =
                    Json::object([("map", Json::array([map.key.to_json(), map.value.to_json()]))]);
                if map.by_key.is_empty() {
                    return json;
                }
                let by_key = map.by_key.iter().map(|(key, it)| named(key, it.to_json()));
                return json.with("by_key", Json::Object(by_key.collect()));
            }
            Self::Struct(fields) => {
                let fields = fields.iter().map(|field| {
                    let parts = [field.name.to_string().into(), field.layout.to_json()];
                    Json::array(
                        parts
                            .into_iter()
                            .chain(field.is_optional.then(|| OPTIONAL.into())),
                    )
                });
                ("struct", Json::array(fields))
            }
            Self::Enum(variants) => {
                let variants = (variants.iter())
                    .map(|(name, content)| named(name, content.as_ref().map(Self::to_json).into()));
                ("enum", Json::Object(variants.collect()))
            }
        };
        Json::object([(kind, content)])
    }

    pub(crate) fn from_json(node: &Node) -> Parsed<Self> {
        let invalid = || node.expected(r#"a type, such as "u32", "string" or {"list": "f32"}"#);
        let (kind, content) = match &node.kind {
            Kind::Text(name) if name == UNKNOWN => return Ok(Self::Unknown),
            Kind::Text(name) => {
                let scalar = Scalar::ALL.iter().find(|scalar| scalar.name() == name);
                return scalar.copied().map(Self::Scalar).ok_or_else(invalid);
            }
            Kind::Object(_) if node.get("map").is_some() => return map(node),
            Kind::Object(members) if members.len() == 1 => (&members[0].key, &members[0].value),
            _ => return Err(invalid()),
        };
        Ok(match kind.as_str() {
            "option" => Self::Option(Self::from_json(content)?.into()),
            "list" => Self::List(Self::from_json(content)?.into()),
            "tuple" => Self::Tuple(content.list(Self::from_json)?),
            "struct" => {
                let mut names = HashSet::default();
                Self::Struct(content.list(|node| {
                    let field = field(node)?;
                    if !names.insert(field.name.clone()) {
                        return Err(node.mistake(format!("{} is repeated", quoted(&field.name))));
                    }
                    Ok(field)
                })?)
            }
            "enum" => {
                let variants: Vec<_> = content
                    .by_name(|it| (!it.is_null()).then(|| Self::from_json(it)).transpose())?;
                Self::Enum(
                    variants
                        .into_iter()
                        .map(|(name, it)| (name.into(), it))
                        .collect(),
                )
            }
            _ => return Err(invalid()),
        })
    }
}

fn map(node: &Node) -> Parsed<Layout> {
    let fields = node.fields(&["map", "by_key"])?;
    let pair = fields.need("map")?;
    let [key, value] = pair.items()? else {
        return Err(pair.expected("[key type, value type]"));
    };
    let by_key = fields.get("by_key").map(|it| it.by_name(Layout::from_json));
    Ok(Layout::Map(Box::new(MapLayout {
        key: Layout::from_json(key)?,
        value: Layout::from_json(value)?,
        by_key: by_key.transpose()?.unwrap_or_default(),
    })))
}

fn field(node: &Node) -> Parsed<Field> {
    let (name, layout, is_optional) = match node.items()? {
        [name, layout] => (name, layout, false),
        [name, layout, mark] if mark.text()? == OPTIONAL => (name, layout, true),
        _ => return Err(node.expected(r#"[name, type] or [name, type, "optional"]"#)),
    };
    Ok(Field {
        name: name.text()?.into(),
        layout: Layout::from_json(layout)?,
        is_optional,
    })
}
