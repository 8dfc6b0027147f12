//! Reads a crate's modules: what each defines, and every path that its code mentions.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::{
    Attribute, Ident, Item, ItemMod, ItemUse, LitStr, Meta, MetaList, Token, UseTree, Visibility,
    ext::IdentExt,
    punctuated::Punctuated,
    visit::{self, Visit},
};

use crate::Result;

/// The last segment of a glob import, and the name that it is filed under.
pub(super) const GLOB: &str = "*";

/// A crate's modules, each under its path from the crate root. Test modules are left out.
pub(super) type Modules = BTreeMap<Vec<String>, Module>;

#[derive(Default)]
pub(super) struct Module {
    pub(super) file: PathBuf,
    pub(super) children: BTreeSet<String>,
    /// The names of the other items that it defines.
    pub(super) items: BTreeSet<String>,
    /// The paths that each imported name stands for. A `use` in a function counts too.
    pub(super) imports: BTreeMap<String, Vec<Vec<String>>>,
    pub(super) mentions: Vec<Mention>,
}

/// A path, as the source spells it.
pub(super) struct Mention {
    pub(super) path: Vec<String>,
    pub(super) line: usize,
    pub(super) is_reexport: bool,
}

pub(super) fn read_crate(root: &Path) -> Result<Modules> {
    let mut reader = Reader {
        modules: Modules::new(),
        source_folder: root.with_file_name(""),
        current: Vec::new(),
        files: vec![(Vec::new(), root.to_owned())],
        errors: Vec::new(),
    };
    while let Some((module, file)) = reader.files.pop() {
        let text =
            fs::read_to_string(&file).map_err(|error| format!("{}: {error}", file.display()))?;
        let syntax = syn::parse_file(&text).map_err(|error| {
            format!("{}:{}: {error}", file.display(), error.span().start().line)
        })?;
        reader.current = module;
        reader.read_module(file, &syntax.items);
    }
    if reader.errors.is_empty() {
        return Ok(reader.modules);
    }
    Err(reader.errors.join("\n").into())
}

struct Reader {
    modules: Modules,
    source_folder: PathBuf,
    /// The path of the module that is being read.
    current: Vec<String>,
    /// The modules whose files are still to be read.
    files: Vec<(Vec<String>, PathBuf)>,
    errors: Vec<String>,
}

impl Reader {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.current.clone()).or_default()
    }

    fn read_module(&mut self, file: PathBuf, items: &[Item]) {
        let module = self.module();
        module.file = file;
        module.items.extend(items.iter().filter_map(item_name));
        for item in items {
            self.visit_item(item);
        }
    }

    fn mention(&mut self, path: Vec<String>, line: usize) {
        // A lone lowercase name is a variable or a field, or a function whose `use` is mentioned.
        if path.len() > 1 || path[0].starts_with(char::is_uppercase) {
            self.module().mentions.push(Mention {
                path,
                line,
                is_reexport: false,
            });
        }
    }

    fn read_use(&mut self, prefix: &[String], tree: &UseTree, is_reexport: bool) {
        let with = |last: String| [prefix, &[last]].concat();
        let (last, alias, span) = match tree {
            UseTree::Path(it) => {
                return self.read_use(&with(name(&it.ident)), &it.tree, is_reexport);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.read_use(prefix, tree, is_reexport);
                }
                return;
            }
            UseTree::Name(it) if it.ident == "self" => {
                (name(&it.ident), prefix.last().cloned(), it.ident.span())
            }
            UseTree::Name(it) => (name(&it.ident), None, it.ident.span()),
            UseTree::Rename(it) => (name(&it.ident), Some(name(&it.rename)), it.ident.span()),
            UseTree::Glob(it) => (GLOB.to_owned(), None, it.star_token.span),
        };
        let path = with(last.clone());
        let module = self.module();
        let imports = module.imports.entry(alias.unwrap_or(last)).or_default();
        imports.push(path.clone());
        module.mentions.push(Mention {
            path,
            line: span.start().line,
            is_reexport,
        });
    }

    /// Finds the paths in the arguments of a macro or an attribute, which may have any syntax.
    /// `prefix` is what stands before the braces in `prefix::{a, b}`.
    fn read_tokens(&mut self, prefix: &[String], tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        let mut path = prefix.to_vec();
        while let [token, after @ ..] = rest {
            rest = after;
            let line = token.span().start().line;
            match token {
                TokenTree::Ident(ident) => {
                    path.push(name(ident));
                    if let Some(next) = after_path_separator(rest) {
                        rest = next;
                        continue;
                    }
                    self.mention(path, line);
                }
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.read_tokens(&path, group.stream());
                }
                TokenTree::Group(group) => self.read_tokens(&[], group.stream()),
                // The path ends in `::*`, `::<T>` or `::$name`.
                TokenTree::Punct(punct) if path.len() > prefix.len() => {
                    path.extend((punct.as_char() == '*').then(|| GLOB.to_owned()));
                    self.mention(path, line);
                }
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
            path = prefix.to_vec();
        }
    }

    /// Finds the paths that serde takes as strings, as in `with = "crate::wire"`.
    fn read_serde_strings(&mut self, tokens: TokenStream) {
        for token in tokens {
            let line = token.span().start().line;
            let text = syn::parse2::<LitStr>(token.into()).map(|it| it.value());
            if let Ok(path) = text.and_then(|text| syn::parse_str::<syn::Path>(&text)) {
                self.mention(segments(&path), line);
            }
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.attrs.iter().any(is_test_only) {
            return;
        }
        let file = self.module().file.clone();
        if item.attrs.iter().any(|it| it.path().is_ident("path")) {
            let error = format!("{}: `#[path]` is not supported", file.display());
            return self.errors.push(error);
        }
        self.module().children.insert(name(&item.ident));
        self.current.push(name(&item.ident));
        if let Some((_, items)) = &item.content {
            self.read_module(file, items);
        } else {
            let folder = self.source_folder.join(self.current.join("/"));
            let file = Some(folder.join("mod.rs")).filter(|file| file.exists());
            let file = file.unwrap_or_else(|| folder.with_extension("rs"));
            self.files.push((self.current.clone(), file));
        }
        self.current.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        if item.leading_colon.is_none() {
            self.read_use(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        // `#[macro_export]` re-exports the macro from the crate root.
        let is_exported = |it: &Attribute| it.path().is_ident("macro_export");
        if let Some(ident) = &item.ident
            && item.attrs.iter().any(is_exported)
        {
            let path = [&["crate".to_owned()], &self.current[..], &[name(ident)]].concat();
            let root = self.modules.entry(Vec::new()).or_default();
            root.imports.entry(name(ident)).or_default().push(path);
        }
        visit::visit_item_macro(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if let (None, Some(first)) = (&path.leading_colon, path.segments.first()) {
            self.mention(segments(path), first.ident.span().start().line);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(&[], call.tokens.clone());
    }

    fn visit_meta_list(&mut self, list: &MetaList) {
        self.visit_path(&list.path);
        self.read_tokens(&[], list.tokens.clone());
        if list.path.is_ident("serde") {
            self.read_serde_strings(list.tokens.clone());
        }
    }

    /// `pub(in crate::world)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|it| name(&it.ident)).collect()
}

fn item_name(item: &Item) -> Option<String> {
    Some(name(match item {
        Item::Const(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::Fn(it) => &it.sig.ident,
        Item::Macro(it) => it.ident.as_ref()?,
        Item::Static(it) => &it.ident,
        Item::Struct(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Union(it) => &it.ident,
        _ => return None,
    }))
}

/// What follows the `::` that `tokens` start with, if they do.
fn after_path_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let [TokenTree::Punct(first), TokenTree::Punct(second), rest @ ..] = tokens else {
        return None;
    };
    let found = (first.as_char(), first.spacing(), second.as_char());
    (found == (':', Spacing::Joint, ':')).then_some(rest)
}

/// Whether it is `#[cfg(test)]` or `#[cfg(all(test, ...))]`.
fn is_test_only(attribute: &Attribute) -> bool {
    fn requires_test(condition: &Meta) -> bool {
        match condition {
            Meta::List(list) if list.path.is_ident("all") => list
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .is_ok_and(|parts| parts.iter().any(requires_test)),
            other => other.path().is_ident("test"),
        }
    }
    attribute.path().is_ident("cfg") && attribute.parse_args().is_ok_and(|it| requires_test(&it))
}
