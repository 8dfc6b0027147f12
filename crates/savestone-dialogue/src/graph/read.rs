//! The JSON form of dialogues.

use super::{Choice, Condition, Dialogue, Line, Node, Retry};
use crate::{
    Fault, NodeId, Problem,
    json::{Cursor, Document, Json},
};

pub(super) fn dialogues(document: &Document<'_>) -> Result<Vec<Dialogue>, Problem> {
    file(&Cursor::root(&document.parse()?)).map_err(|problem| document.locate(problem))
}

fn file(at: &Cursor<'_>) -> Result<Vec<Dialogue>, Problem> {
    at.allow(&["dialogues"])?;
    at.field("dialogues")?.list(dialogue)
}

fn dialogue(at: &Cursor<'_>) -> Result<Dialogue, Problem> {
    at.allow(&["id", "roles", "start", "nodes", "was"])?;
    let mut dialogue = Dialogue {
        id: at.field("id")?.id()?,
        start: at.field("start")?.id()?,
        roles: at
            .optional("roles", |roles| roles.list(|role| role.id()))?
            .unwrap_or_default(),
        nodes: Vec::new(),
        was: former_ids(at)?,
        nodes_were: Vec::new(),
    };
    for item in at.field("nodes")?.items()? {
        let (id, node) = (item.field("id")?.id::<NodeId>()?, node(&item)?);
        let were = former_ids::<NodeId>(&item)?.into_iter();
        dialogue = dialogue.node(id, were.fold(node, Node::was));
    }
    Ok(dialogue)
}

/// The field `was`: one id, or a list of them.
fn former_ids<T: for<'t> From<&'t str>>(at: &Cursor<'_>) -> Result<Vec<T>, Problem> {
    let ids = at.optional("was", |was| match was.json {
        Json::Array(_) => was.list(|id| id.id()),
        _ => was.id().map(|id| vec![id]),
    })?;
    Ok(ids.unwrap_or_default())
}

fn node(at: &Cursor<'_>) -> Result<Node, Problem> {
    const TYPES: &[&str] = &["line", "jump", "branch", "call", "check", "action", "end"];
    let target = |name| at.field(name)?.id::<NodeId>();
    let text = |name| at.field(name)?.text();
    let kind = at.field("type")?;
    Ok(match kind.text()? {
        "line" => line(at)?.into(),
        "jump" => {
            at.allow(&["id", "type", "next", "was"])?;
            Node::jump(target("next")?)
        }
        "branch" => {
            at.allow(&["id", "type", "when", "then", "else", "was"])?;
            let when = condition(&at.field("when")?)?;
            Node::branch(when, target("then")?, target("else")?)
        }
        "call" => {
            at.allow(&["id", "type", "dialogue", "next", "was"])?;
            Node::call(at.field("dialogue")?.id::<String>()?, target("next")?)
        }
        "check" => {
            at.allow(&["id", "type", "check", "retry", "success", "failure", "was"])?;
            let retry = at.optional("retry", retry)?.unwrap_or_default();
            let check = text("check")?;
            Node::check(check, retry, target("success")?, target("failure")?)
        }
        "action" => {
            at.allow(&["id", "type", "action", "next", "was"])?;
            Node::action(text("action")?, target("next")?)
        }
        "end" => {
            at.allow(&["id", "type", "was"])?;
            Node::end()
        }
        other => return Err(kind.unknown(other, TYPES)),
    })
}

fn line(at: &Cursor<'_>) -> Result<Line, Problem> {
    at.allow(&["id", "type", "role", "text", "choices", "next", "was"])?;
    Ok(Line {
        role: at.optional("role", |role| role.id())?,
        text: at.field("text")?.text()?.to_owned(),
        choices: at
            .optional("choices", |choices| choices.list(choice))?
            .unwrap_or_default(),
        next: at.optional("next", |next| next.id())?,
        was: Vec::new(),
    })
}

fn choice(at: &Cursor<'_>) -> Result<Choice, Problem> {
    at.allow(&["id", "text", "next", "once", "when", "was"])?;
    Ok(Choice {
        id: at.field("id")?.id()?,
        text: at.field("text")?.text()?.to_owned(),
        next: at.field("next")?.id()?,
        once: at.optional("once", |once| once.boolean())? == Some(true),
        when: at.optional("when", condition)?,
        was: former_ids(at)?,
    })
}

fn condition(at: &Cursor<'_>) -> Result<Condition, Problem> {
    const EXPECTED: &str = "a string, or an object with one of `visited`, `chosen` and `not`";
    let mut entries = match at.json {
        Json::Text(text) => return Ok(Condition::Game(text.to_string())),
        Json::Object(_) => at.entries()?,
        _ => return Err(at.wrong_type(EXPECTED)),
    };
    match (entries.next(), entries.next()) {
        (Some(("visited", node)), None) => node.id().map(Condition::Visited),
        (Some(("chosen", choice)), None) => choice.id().map(Condition::Chosen),
        (Some(("not", inner)), None) => Ok(!condition(&inner)?),
        (Some((key, field)), None) => Err(field.unknown(key, &["visited", "chosen", "not"])),
        (first, _) => Err(at.problem(Fault::WrongType {
            expected: EXPECTED,
            found: first.map_or("an empty object", |_| "several keys"),
        })),
    }
}

fn retry(at: &Cursor<'_>) -> Result<Retry, Problem> {
    match at.json {
        Json::Text(name) => match &**name {
            "never" => Ok(Retry::Never),
            "until_success" => Ok(Retry::UntilSuccess),
            "always" => Ok(Retry::Always),
            other => Err(at.unknown(other, &["never", "until_success", "always"])),
        },
        Json::Object(_) => {
            at.allow(&["max_attempts"])?;
            at.field("max_attempts")?.count().map(Retry::MaxAttempts)
        }
        _ => Err(at.wrong_type("a rule's name, or an object with `max_attempts`")),
    }
}
