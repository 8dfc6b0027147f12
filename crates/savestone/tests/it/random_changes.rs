//! Changes types at random. Whenever a value then loads differently or not at all, the lock must name
//! the field that holds it. `LOCK_SEEDS=1000` tries more.

use savestone::{
    ImportReport, Key, Migrations,
    serial::{Value, to_bytes},
};

use crate::{
    described::{Described, Field, NAMES, TYPE, Type, saved},
    locked::{Locked, broken, game},
};

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % end as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn several<T>(&mut self, least: usize, mut make: impl FnMut(&mut Self, usize) -> T) -> Vec<T> {
        (0..least + self.below(3))
            .map(|index| make(self, index))
            .collect()
    }

    fn scalar(&mut self) -> Type {
        use Type::*;
        let known = self.several(2, |dice, index| (index * 2 + dice.below(2)) as u8);
        let numbers = Numbers {
            known,
            is_lenient: self.one_in(2),
        };
        self.pick(&[
            Bool,
            U8,
            U8,
            U16,
            I32,
            F32,
            F64,
            Text,
            Lowercase,
            AtMost(7),
            numbers.clone(),
            numbers,
        ])
    }

    fn any_type(&mut self, depth: usize) -> Type {
        let inner = |dice: &mut Self| dice.any_type(depth - 1);
        match if depth == 0 { 0 } else { self.below(10) } {
            1 => Type::Option(inner(self).into()),
            2 | 3 => Type::List(inner(self).into()),
            4 => Type::Set(inner(self).into()),
            5 => Type::Map(
                self.pick(&[Type::U8, Type::Text]).into(),
                inner(self).into(),
            ),
            6 => Type::Tuple(vec![inner(self), inner(self)]),
            7 | 8 => Type::Struct(self.fields(1, depth - 1)),
            9 => Type::Enum {
                variants: self.several(2, |dice, index| {
                    (NAMES[index], dice.one_in(2).then(|| inner(dice)))
                }),
                has_catch_all: self.one_in(3),
            },
            _ => self.scalar(),
        }
    }

    /// Some share a type, which the lock spells out only once.
    fn fields(&mut self, least: usize, depth: usize) -> Vec<Field> {
        let shared = self.any_type(depth);
        self.several(least, |dice, index| {
            let of = if dice.one_in(3) {
                shared.clone()
            } else {
                dice.any_type(depth)
            };
            let is_saved = !dice.one_in(12);
            Field {
                name: NAMES[index],
                of,
                has_default: !is_saved || dice.one_in(3),
                is_saved,
            }
        })
    }

    /// A value that the type could write, but for the order and the duplicates of sets and maps.
    fn value(&mut self, of: &Type) -> Value {
        match of {
            Type::Bool => Value::Bool(self.one_in(2)),
            Type::U8 => Value::U8(self.pick(&[0, 1, 3, 7, 60, 200])),
            Type::U16 => Value::U16(self.pick(&[0, 4, 300, 60_000])),
            Type::I32 => Value::I32(self.pick(&[-5, 0, 5, 100_000_001])),
            Type::F32 => Value::F32(self.pick(&[0.0, 2.5, -3.0])),
            Type::F64 => Value::F64(self.pick(&[0.0, 0.3, 1e300])),
            Type::Text => Value::String(self.pick(&["", "ada", "Ada"]).into()),
            Type::Lowercase => Value::String(self.pick(&["", "ada"]).into()),
            Type::AtMost(most) => Value::U8(self.below(usize::from(*most) + 1) as u8),
            Type::Numbers { known, .. } => Value::U8(self.pick(known)),
            Type::Option(of) => Value::Option((!self.one_in(3)).then(|| self.value(of).into())),
            Type::List(of) | Type::Set(of) => Value::Seq(self.several(0, |dice, _| dice.value(of))),
            Type::Map(keys, values) => {
                Value::Map(self.several(0, |dice, _| (dice.value(keys), dice.value(values))))
            }
            Type::Tuple(types) => Value::Seq(types.iter().map(|of| self.value(of)).collect()),
            Type::Struct(fields) => saved(fields, fields.iter().map(|field| self.value(&field.of))),
            Type::Enum { variants, .. } => {
                let (name, content) = self.pick(variants);
                Value::Variant(name.into(), content.map(|of| self.value(&of).into()))
            }
        }
    }

    fn change(&mut self, of: &mut Type) {
        let goes_inside = !self.one_in(3);
        match of {
            _ if self.one_in(12) => *of = self.any_type(1),
            _ if self.one_in(16) => *of = Type::Option(of.clone().into()),
            Type::Option(inner) | Type::List(inner) | Type::Set(inner) | Type::Map(_, inner)
                if goes_inside =>
            {
                self.change(inner)
            }
            Type::Option(inner) => *of = *inner.clone(),
            Type::List(inner) => *of = Type::Set(inner.clone()),
            Type::Set(inner) => *of = Type::List(inner.clone()),
            Type::Map(keys, _) => **keys = self.scalar(),
            Type::Tuple(types) if goes_inside => self.change(types.last_mut().unwrap()),
            Type::Tuple(types) => *of = Type::Set(types[0].clone().into()),
            Type::Struct(fields) => {
                let index = self.below(fields.len());
                self.change_field(fields, index);
            }
            Type::Enum { variants, .. } => {
                let index = self.below(variants.len());
                match &mut variants[index].1 {
                    Some(content) if goes_inside => self.change(content),
                    content if self.one_in(4) => {
                        *content = content.is_none().then(|| self.any_type(1))
                    }
                    _ if self.one_in(3) => variants.push(("f", None)),
                    _ => drop(variants.remove(index)),
                }
            }
            Type::Numbers { known, .. } if goes_inside => {
                known.remove(self.below(known.len()));
            }
            Type::Numbers { known, .. } if self.one_in(2) => known.push(40),
            Type::AtMost(most) if goes_inside => *most = self.pick(&[6, 8]),
            Type::Text if goes_inside => *of = Type::Lowercase,
            _ => *of = self.scalar(),
        }
    }

    fn change_field(&mut self, fields: &mut Vec<Field>, index: usize) {
        match self.below(10) {
            0 => drop(fields.remove(index)),
            1 => (fields[index].has_default, fields[index].is_saved) = (true, false),
            2 if fields.iter().all(|field| field.name != "f") => {
                let (of, has_default) = (self.any_type(1), self.one_in(2));
                fields.push(Field {
                    name: "f",
                    of,
                    has_default,
                    is_saved: true,
                });
            }
            _ => self.change(&mut fields[index].of),
        }
    }
}

/// What the next save holds after `value` is loaded as `of`.
fn reloaded(value: &Value, of: &Type) -> Option<Value> {
    TYPE.set(of.clone());
    let (bytes, key) = (
        to_bytes(&Described(value.clone())).unwrap(),
        Key::<Described>::new("hero"),
    );
    Some(
        Migrations::new()
            .read(&key, 1, &bytes, &mut ImportReport::new())
            .ok()?
            .0,
    )
}

/// Whether `new` holds all that `old`, which is of the type `of`, does.
fn survives(of: &Type, old: &Value, new: &Value) -> bool {
    let number = |value: &Value| match *value {
        Value::U8(number) => Some(f64::from(number)),
        Value::U16(number) => Some(number.into()),
        Value::I32(number) => Some(number.into()),
        Value::F32(number) => Some(number.into()),
        Value::F64(number) => Some(number),
        _ => None,
    };
    match (of, old, new) {
        (Type::Option(of), Value::Option(Some(old)), Value::Option(Some(new))) => {
            survives(of, old, new)
        }
        (_, _, Value::Option(Some(new))) => survives(of, old, new),
        (Type::Set(of), Value::Seq(old), Value::Seq(new)) => old
            .iter()
            .all(|old| new.iter().any(|new| survives(of, old, new))),
        (Type::List(of), Value::Seq(old), Value::Seq(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| survives(of, old, new))
        }
        (Type::Tuple(types), Value::Seq(old), Value::Seq(new)) => {
            old.len() == new.len()
                && (0..old.len()).all(|at| survives(&types[at], &old[at], &new[at]))
        }
        (Type::Map(keys, values), Value::Map(old), Value::Map(new)) => old.iter().all(|old| {
            new.iter()
                .any(|new| survives(keys, &old.0, &new.0) && survives(values, &old.1, &new.1))
        }),
        (Type::Struct(fields), ..) => fields.iter().all(|field| {
            let Some(old) = old.field(field.name) else {
                return true;
            };
            member(new, field.name).map_or(!tells_anything(&field.of), |new| {
                survives(&field.of, old, new)
            })
        }),
        (Type::Enum { variants, .. }, Value::Variant(name, old), Value::Variant(new_name, new)) => {
            let of = variants
                .iter()
                .find(|variant| *variant.0 == **name)
                .unwrap();
            name == new_name
                && match (&of.1, old, new) {
                    (Some(of), Some(old), Some(new)) => survives(of, old, new),
                    (of, ..) => of.is_none(),
                }
        }
        _ => old == new || number(old).is_some_and(|old| number(new) == Some(old)),
    }
}

/// A field of a struct, or its entry in the map that the struct has become.
fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Map(entries) = value else {
        return value.field(name);
    };
    let key = Value::String(name.to_owned());
    entries
        .iter()
        .find(|entry| entry.0 == key)
        .map(|entry| &entry.1)
}

/// Whether the type writes more than one value.
fn tells_anything(of: &Type) -> bool {
    match of {
        Type::Struct(fields) => fields
            .iter()
            .any(|field| field.is_saved && tells_anything(&field.of)),
        Type::Tuple(types) => types.iter().any(tells_anything),
        _ => true,
    }
}

/// Whether some value of a struct with only the field `name` is refused or comes back changed.
fn loses(dice: &mut Dice, old: &[Field], new: &[Field], name: &str) -> bool {
    let only = |fields: &[Field]| {
        Type::Struct(
            fields
                .iter()
                .filter(|it| it.name == name)
                .cloned()
                .collect(),
        )
    };
    let (old, new) = (only(old), only(new));
    (0..30).any(|_| {
        let value = reloaded(&dice.value(&old), &old).unwrap();
        reloaded(&value, &new).is_none_or(|loaded| !survives(&old, &value, &loaded))
    })
}

#[test]
fn the_lock_names_every_field_that_loses_something() {
    let seeds = std::env::var("LOCK_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    let (mut losses, mut harmless, mut wrong) = (0, 0, Vec::new());
    for seed in 0..seeds {
        let dice = &mut Dice(seed);
        let depth = dice.pick(&[1, 1, 2, 2, 3]);
        let old = dice.fields(1, depth);
        let mut new = old.clone();
        for index in (0..old.len()).rev() {
            if !dice.one_in(3) {
                dice.change_field(&mut new, index);
            }
        }
        TYPE.set(Type::Struct(old.clone()));
        let locked = Locked::missing();
        locked.lock().refresh(game::<Described>, &[]).unwrap();
        TYPE.set(Type::Struct(new.clone()));
        let failure = locked.lock().check(game::<Described>).err();
        let names = failure.as_ref().map(broken).unwrap_or_default();

        for name in NAMES {
            let [was, is] = [&old, &new].map(|fields| fields.iter().find(|it| it.name == name));
            let is_named = names
                .iter()
                .any(|it| it.starts_with(&format!("hero.{name}")));
            let story =
                || format!("seed {seed}, field {name}:\n{was:?}\nbecame\n{is:?}\n{failure:?}");
            if was == is {
                wrong.extend(is_named.then(|| format!("a false alarm at {}", story())));
            } else if loses(dice, &old, &new, name) {
                wrong.extend((!is_named).then(|| format!("a missed loss at {}", story())));
                losses += 1;
            } else {
                harmless += u64::from(!is_named);
            }
        }
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} wrong, the shortest:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join("\n")
    );
    assert!(
        losses > seeds / 2 && harmless > seeds / 10,
        "{losses} losses, {harmless} harmless"
    );
}
