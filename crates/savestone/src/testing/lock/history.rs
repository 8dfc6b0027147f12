//! Sets today's forms against all that were ever locked.
//!
//! Older forms stay in the lock, even those of today's version: a default or a redirect that made a
//! change harmless could be removed again.

use std::collections::{BTreeMap, BTreeSet};

use savestone_contributor::{Listing, Requirement};
use savestone_runtime::{
    Engine,
    tracer::{Samples, StoredType, stored_types},
};

use super::{
    form::{Form, Kind},
    judge, survey, write,
};
use crate::{Saves, testing::Failure};

/// Whether it is a contributor, and today's name.
type Subject = (bool, String);

#[derive(Default)]
pub(super) struct Review {
    /// The lock as a refresh would write it: the forms of each subject, newest first.
    pub(super) groups: Vec<Vec<Form>>,
    /// The name and the account of each harm that the lock has not accepted.
    pub(super) breaking: BTreeSet<(String, String)>,
    /// How `groups` differs from the lock.
    pub(super) news: Vec<String>,
}

impl Review {
    /// `locked` is `None` if nothing was released yet.
    pub(super) fn new<E: Engine>(
        saves: &mut Saves<E>,
        samples: &Samples,
        locked: Option<&[Form]>,
    ) -> Result<Self, Failure> {
        let contributors = (saves.contributors().listing())
            .map_err(|cause| Failure::caused("the contributors cannot be listed", cause))?;
        let migrations = saves.manager().migrations().clone();
        let types = stored_types(saves.register());
        let subject = |form: &Form| match form.is_contributor() {
            true => (true, form.name.clone()),
            false => (false, migrations.type_name(&form.name).to_owned()),
        };

        let mut groups = BTreeMap::<Subject, (Option<Form>, Vec<Form>)>::new();
        for form in locked.unwrap_or_default() {
            groups
                .entry(subject(form))
                .or_default()
                .1
                .push(form.clone());
        }
        for form in todays_forms(&types, &contributors, samples)? {
            let (today, earlier) = groups
                .entry((form.is_contributor(), form.name.clone()))
                .or_default();
            if form.is_contributor() && earlier.is_empty() && locked.is_some() {
                earlier.push(Form::new(Kind::AbsentContributor, &form.name, 0));
            }
            *today = Some(form);
        }
        if groups.is_empty() {
            let problem = "the setup must register every saved type; declare those that are only `put` with `Registry::value`";
            return Err(Failure::new(
                "there is nothing to lock",
                vec![problem.to_owned()],
            ));
        }

        let mut review = Self::default();
        for ((is_contributor, name), (today, mut forms)) in groups {
            for form in &mut forms {
                let verdict = if is_contributor {
                    judge::contributor(
                        form,
                        contributors
                            .iter()
                            .find(|listed| listed.descriptor.id == name),
                    )
                } else {
                    judge::stored_type(form, types.iter().find(|stored| stored.name() == name))
                };
                review.note_verdict(form, verdict);
            }
            if let Some(today) = today {
                review.put_first(today, &mut forms);
            }
            review.groups.push(forms);
        }
        Ok(review)
    }

    fn note_verdict(&mut self, form: &mut Form, verdict: judge::Verdict) {
        let harms = verdict.keys().cloned().collect();
        if form.accepted != harms {
            self.news.push(format!(
                "{}: what is accepted has changed",
                write::heading(form)
            ));
        }
        let new = verdict
            .into_iter()
            .filter(|(harm, _)| !form.accepted.contains(harm));
        self.breaking
            .extend(new.map(|(harm, account)| (harm.1, account)));
        form.accepted = harms;
    }

    fn put_first(&mut self, today: Form, forms: &mut Vec<Form>) {
        let heading = write::heading(&today);
        match forms.first() {
            Some(newest) if newest.is_same(&today) => return,
            Some(newest) if write::heading(newest) == heading => {
                let changes = write::changes(&newest.layout, &today.layout);
                self.news.push(format!("{heading}: {}", changes.join(", ")));
            }
            _ => self.news.push(format!("{heading} is new")),
        }
        forms.retain(|form| !form.is_same(&today));
        forms.insert(0, today);
    }
}

fn todays_forms(
    types: &[StoredType<'_>],
    contributors: &[Listing],
    samples: &Samples,
) -> Result<Vec<Form>, Failure> {
    let (mut forms, mut problems) = (Vec::new(), Vec::new());
    for stored in types {
        let (name, redirected) = (stored.name(), stored.migrations().type_name(stored.name()));
        match survey::form(stored, samples) {
            Ok(_) if name != redirected => problems.push(format!(
                "{name}: `rename_type` sends this name to {redirected:?}, so what is saved under it never comes back; choose another name"
            )),
            Ok(form) => forms.push(form),
            Err(problem) => problems.push(format!("{name}: {problem}")),
        }
    }
    if !problems.is_empty() {
        return Err(Failure::new("some types cannot be locked", problems));
    }
    forms.extend(contributors.iter().map(|Listing { descriptor, .. }| {
        let kind = match descriptor.requirement {
            Requirement::Required => Kind::RequiredContributor,
            Requirement::Optional => Kind::OptionalContributor,
        };
        Form::new(kind, &descriptor.id, descriptor.schema)
    }));
    Ok(forms)
}
