//! Reading what Bevy's reflection writes, as serde's derive would read it.
//!
//! Bevy's own reader refuses a field that the type has lost, and turns each error into text, which
//! loses its path.

use std::{any::TypeId, cell::RefCell, fmt};

use bevy_reflect::{
    GetTypeRegistration, NamedField, PartialReflect, ReflectDeserialize, ReflectFromReflect,
    ReflectMut, Type, TypeData, TypeInfo, TypeRegistration, UnnamedField,
    array::DynamicArray,
    enums::{DynamicEnum, DynamicVariant, EnumInfo, VariantInfo},
    list::DynamicList,
    map::DynamicMap,
    serde::{ReflectDeserializeWithRegistry, SerializationData, TypedReflectDeserializer},
    set::DynamicSet,
    std_traits::ReflectDefault,
    structs::DynamicStruct,
    tuple::DynamicTuple,
    tuple_struct::DynamicTupleStruct,
};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::{
    handles::{Handles, is_handle},
    types::Types,
};

type Value = Box<dyn PartialReflect>;

pub(super) fn read<'de, C: GetTypeRegistration, D: Deserializer<'de>>(
    handles: &RefCell<Handles>,
    deserializer: D,
) -> Result<Value, D::Error> {
    let types = Types::of::<C>();
    let registration = (types.registry.get(TypeId::of::<C>()))
        .ok_or_else(|| Error::custom("its `GetTypeRegistration` describes another type"))?;
    let (info, registration, variant) = (registration.type_info(), Some(registration), None);
    Reader {
        types,
        handles,
        info,
        registration,
        variant,
    }
    .deserialize(deserializer)
}

/// The seed and the visitor of one type, or of one variant of it.
#[derive(Clone, Copy)]
struct Reader<'a> {
    types: &'static Types,
    handles: &'a RefCell<Handles>,
    info: &'static TypeInfo,
    /// `None` for a tuple, an `Option`, an array or a list that is not registered, and so stays dynamic.
    registration: Option<&'static TypeRegistration>,
    variant: Option<&'static VariantInfo>,
}

fn is_option(ty: &Type) -> bool {
    ty.module_path() == Some("core::option") && ty.ident() == Some("Option")
}

fn none() -> Value {
    Box::new(DynamicEnum::new("None", ()))
}

impl Reader<'_> {
    fn data<T: TypeData>(self) -> Option<&'static T> {
        self.registration?.data()
    }

    fn part<E: Error>(self, ty: &Type, info: Option<&'static TypeInfo>) -> Result<Self, E> {
        let registration = self.types.registry.get(ty.id());
        let is_plain = |info: &&TypeInfo| {
            matches!(
                info,
                TypeInfo::Tuple(_) | TypeInfo::Array(_) | TypeInfo::List(_)
            ) || is_option(ty)
        };
        let info = registration
            .map(TypeRegistration::type_info)
            .or(info.filter(is_plain));
        let info = info.ok_or_else(|| {
            E::custom(format_args!(
                "`{}` is not registered; Bevy 0.19 leaves out what a `BTreeMap` holds, so use a `HashMap` there",
                ty.path()
            ))
        })?;
        Ok(Self {
            info,
            registration,
            variant: None,
            ..self
        })
    }

    /// The value of a field that has `skip_serializing`.
    fn skipped(self, index: usize) -> Option<Value> {
        let skipped = self.data::<SerializationData>()?;
        Some(skipped.generate_default(index)?.into_partial_reflect())
    }

    fn named_fields(self) -> &'static [NamedField] {
        match (self.variant, self.info) {
            (Some(VariantInfo::Struct(info)), _) => info.iter().as_slice(),
            (None, TypeInfo::Struct(info)) => info.iter().as_slice(),
            _ => &[],
        }
    }

    fn unnamed_fields(self) -> &'static [UnnamedField] {
        match (self.variant, self.info) {
            (Some(VariantInfo::Tuple(info)), _) => info.iter().as_slice(),
            (None, TypeInfo::TupleStruct(info)) => info.iter().as_slice(),
            (None, TypeInfo::Tuple(info)) => info.iter().as_slice(),
            _ => &[],
        }
    }

    /// A value of the real type, if reflection can make one. `Err` holds one that the type refuses.
    fn concrete(self, dynamic: Value) -> Result<Value, Value> {
        match self.data::<ReflectFromReflect>() {
            Some(from) => from
                .from_reflect(&*dynamic)
                .map(|it| it.into_partial_reflect())
                .ok_or(dynamic),
            None => Ok(dynamic),
        }
    }

    fn finish<E: Error>(self, dynamic: impl PartialReflect) -> Result<Value, E> {
        let refused = |_| {
            E::custom(format_args!(
                "`{}` refuses the stored value",
                self.info.type_path()
            ))
        };
        self.concrete(Box::new(dynamic)).map_err(refused)
    }

    fn variant_of(self, fields: impl Into<DynamicVariant>) -> DynamicEnum {
        DynamicEnum::new(self.variant.map_or("Some", VariantInfo::name), fields)
    }

    fn finish_tuple<E: Error>(self, fields: DynamicTuple) -> Result<Value, E> {
        match self.info {
            TypeInfo::Enum(_) => self.finish(self.variant_of(fields)),
            TypeInfo::TupleStruct(_) => self.finish(DynamicTupleStruct::from(fields)),
            _ => self.finish(fields),
        }
    }

    /// The struct with these fields, if the type has defaults for the others.
    fn try_struct(self, fields: &mut DynamicStruct) -> Option<Value> {
        let from = self.data::<ReflectFromReflect>()?;
        if self.variant.is_none() {
            return Some(from.from_reflect(fields)?.into_partial_reflect());
        }
        let mut variant = self.variant_of(std::mem::take(fields));
        let value = from.from_reflect(&variant);
        if let DynamicVariant::Struct(taken) = variant.variant_mut() {
            *fields = std::mem::take(taken);
        }
        Some(value?.into_partial_reflect())
    }

    /// `stored` has a place for each field. Reflection does not tell which fields have a default, so this
    /// finds out by trying.
    fn finish_struct<E: Error>(self, stored: Vec<Option<Value>>) -> Result<Value, E> {
        let (mut fields, mut missing) = (DynamicStruct::default(), Vec::new());
        for (index, (field, value)) in self.named_fields().iter().zip(stored).enumerate() {
            match value.or_else(|| self.skipped(index)) {
                Some(value) => fields.insert_boxed(field.name(), value),
                None => missing.push(field),
            }
        }
        if let Some(value) = self.try_struct(&mut fields) {
            return Ok(value);
        }
        if self.data::<ReflectFromReflect>().is_none() {
            return Ok(match self.variant {
                Some(_) => Box::new(self.variant_of(fields)),
                None => Box::new(fields),
            });
        }
        // As with serde, a missing `Option` is `None`, unless it has a default of its own.
        let (options, others): (Vec<_>, Vec<_>) =
            missing.into_iter().partition(|it| is_option(it.ty()));
        options
            .iter()
            .for_each(|field| fields.insert_boxed(field.name(), none()));
        if let Some(mut value) = self.try_struct(&mut fields) {
            for field in options {
                fields.remove_by_name(field.name());
                match self.try_struct(&mut fields) {
                    Some(with_default) => value = with_default,
                    None => fields.insert_boxed(field.name(), none()),
                }
            }
            return Ok(value);
        }
        let is_needed = |field: &&NamedField| {
            let default = self
                .types
                .registry
                .get_type_data::<ReflectDefault>(field.type_id());
            default.is_none_or(|default| {
                fields.insert_boxed(field.name(), default.default().into_partial_reflect());
                self.try_struct(&mut fields).is_some()
            })
        };
        Err(match others.into_iter().find(is_needed) {
            Some(field) => E::custom(format_args!(
                "the field `{}` is not in the save; if it was renamed, redirect its old name with \
                 `rename_field`, and if it is new, give it `#[reflect(default)]`",
                field.name()
            )),
            None => E::custom(format_args!(
                "`{}` refuses the stored value",
                self.info.type_path()
            )),
        })
    }

    fn read_only_field<'de, D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Value, D::Error> {
        let mut fields = DynamicTuple::default();
        if let Some(field) = self.unnamed_fields().first() {
            fields.insert_boxed(
                self.part(field.ty(), field.type_info())?
                    .deserialize(deserializer)?,
            );
        }
        self.finish_tuple(fields)
    }

    fn read_items<'de, A: SeqAccess<'de>>(item: Self, mut seq: A) -> Result<Vec<Value>, A::Error> {
        std::iter::from_fn(|| seq.next_element_seed(item).transpose()).collect()
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if let Some(registration) = self.registration.filter(|it| is_handle(it)) {
            return self.handles.borrow_mut().read(registration, deserializer);
        }
        let has_serde = self.data::<ReflectDeserialize>().is_some()
            || self.data::<ReflectDeserializeWithRegistry>().is_some()
            || matches!(self.info, TypeInfo::Opaque(_));
        let name = self.info.ty().ident().unwrap_or_default();
        let skipped = self.data::<SerializationData>().map(SerializationData::len);
        match (self.registration.filter(|_| has_serde), self.info) {
            (Some(registration), _) => {
                TypedReflectDeserializer::new(registration, &self.types.registry)
                    .deserialize(deserializer)
            }
            (_, TypeInfo::Opaque(_)) => Err(Error::custom("an opaque type is not registered")),
            (_, TypeInfo::Struct(_)) => {
                let fields = self.types.stored_fields.get(&self.info.type_id());
                deserializer.deserialize_struct(name, fields.map_or(&[], Vec::as_slice), self)
            }
            (_, TypeInfo::TupleStruct(info)) => match (info.field_len(), skipped) {
                (1, None) => deserializer.deserialize_newtype_struct(name, self),
                (len, _) => {
                    deserializer.deserialize_tuple_struct(name, len - skipped.unwrap_or(0), self)
                }
            },
            (_, TypeInfo::Tuple(info)) => deserializer.deserialize_tuple(info.field_len(), self),
            (_, TypeInfo::Array(info)) => deserializer.deserialize_tuple(info.capacity(), self),
            (_, TypeInfo::List(_) | TypeInfo::Set(_)) => deserializer.deserialize_seq(self),
            (_, TypeInfo::Map(_)) => deserializer.deserialize_map(self),
            (_, TypeInfo::Enum(info)) if is_option(info.ty()) => {
                deserializer.deserialize_option(self)
            }
            (_, TypeInfo::Enum(info)) => {
                deserializer.deserialize_enum(name, info.variant_names(), self)
            }
        }
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    /// The schema lock tells reflected types apart by this.
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.info.type_path())
    }

    fn visit_none<E: Error>(self) -> Result<Value, E> {
        self.finish(DynamicEnum::new("None", ()))
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let variant = self.info.as_enum().ok().and_then(|it| it.variant("Some"));
        Self { variant, ..self }.read_only_field(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Value, D::Error> {
        self.read_only_field(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        match (self.variant, self.info) {
            (_, TypeInfo::List(info)) => self.finish(DynamicList::from_iter(Self::read_items(
                self.part(&info.item_ty(), info.item_info())?,
                seq,
            )?)),
            (_, TypeInfo::Array(info)) => {
                match Self::read_items(self.part(&info.item_ty(), info.item_info())?, seq)? {
                    items if items.len() == info.capacity() => {
                        self.finish(DynamicArray::new(items.into()))
                    }
                    items => Err(Error::invalid_length(items.len(), &self)),
                }
            }
            (_, TypeInfo::Set(info)) => {
                // A dynamic set would need its items to reflect `Hash`.
                let mut set = self.finish(DynamicSet::default())?;
                if let ReflectMut::Set(set) = set.reflect_mut() {
                    for item in Self::read_items(self.part(&info.value_ty(), None)?, seq)? {
                        set.insert_boxed(item);
                    }
                }
                Ok(set)
            }
            (Some(VariantInfo::Struct(_)), _) | (_, TypeInfo::Struct(_)) => {
                let mut stored = Vec::new();
                for (index, field) in self.named_fields().iter().enumerate() {
                    stored.push(match self.skipped(index) {
                        None => seq.next_element_seed(self.part(field.ty(), field.type_info())?)?,
                        skipped => skipped,
                    });
                }
                self.finish_struct(stored)
            }
            (_, info) => {
                let mut fields = DynamicTuple::default();
                for (index, field) in self.unnamed_fields().iter().enumerate() {
                    let value = match self.skipped(index) {
                        None => seq.next_element_seed(self.part(field.ty(), field.type_info())?)?,
                        skipped => skipped,
                    };
                    let Some(value) = value else {
                        // The rest may have defaults, but not in a plain tuple.
                        let shorter = self.finish_tuple::<A::Error>(fields).ok();
                        let shorter = shorter.filter(|_| !matches!(info, TypeInfo::Tuple(_)));
                        return shorter.ok_or_else(|| Error::invalid_length(index, &self));
                    };
                    fields.insert_boxed(value);
                }
                self.finish_tuple(fields)
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        if let TypeInfo::Map(info) = self.info {
            let (key, value) = (
                self.part(&info.key_ty(), info.key_info())?,
                self.part(&info.value_ty(), info.value_info())?,
            );
            // A dynamic map would need its keys to reflect `Hash`.
            let mut whole = self.finish(DynamicMap::default())?;
            if let ReflectMut::Map(whole) = whole.reflect_mut() {
                while let Some((key, value)) = map.next_entry_seed(key, value)? {
                    whole.insert_boxed(key, value);
                }
            }
            return Ok(whole);
        }
        let fields = self.named_fields();
        let mut stored: Vec<_> = fields.iter().map(|_| None).collect();
        while let Some(name) = map.next_key_seed(Identifier)? {
            let index = fields.iter().position(|field| field.name() == name);
            match index.filter(|&index| self.skipped(index).is_none()) {
                Some(index) if stored[index].is_some() => {
                    return Err(Error::duplicate_field(fields[index].name()));
                }
                Some(index) => {
                    stored[index] = Some(map.next_value_seed(
                        self.part(fields[index].ty(), fields[index].type_info())?,
                    )?)
                }
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        self.finish_struct(stored)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<Value, A::Error> {
        let info: &EnumInfo = self.info.as_enum().map_err(Error::custom)?;
        let (variant, content) = data.variant_seed(Variant(info))?;
        let reader = Self {
            variant: Some(variant),
            ..self
        };
        match variant {
            VariantInfo::Unit(_) => content
                .unit_variant()
                .and_then(|()| reader.finish(reader.variant_of(()))),
            VariantInfo::Struct(info) => content.struct_variant(info.field_names(), reader),
            VariantInfo::Tuple(info) => match reader.unnamed_fields() {
                [only] => {
                    let mut fields = DynamicTuple::default();
                    fields.insert_boxed(
                        content.newtype_variant_seed(self.part(only.ty(), only.type_info())?)?,
                    );
                    reader.finish_tuple(fields)
                }
                _ => content.tuple_variant(info.field_len(), reader),
            },
        }
    }
}

/// The name of a field or a variant.
struct Identifier;

impl<'de> DeserializeSeed<'de> for Identifier {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Identifier {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<String, E> {
        Ok(name.to_owned())
    }
}

struct Variant(&'static EnumInfo);

impl<'de> DeserializeSeed<'de> for Variant {
    type Value = &'static VariantInfo;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let name = Identifier.deserialize(deserializer)?;
        (self.0.variant(&name)).ok_or_else(|| Error::unknown_variant(&name, self.0.variant_names()))
    }
}
