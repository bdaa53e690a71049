//! Reading one value: a string, a condition or a free-form node.

use super::contexts::{self, Contexts};
use super::shape::Shape;
use super::{Reader, given};
use crate::expr::{Condition, ExprError, Template};
use crate::workflow::node::is_insert;
use crate::workflow::yaml::{Entry, Origin, Style, Yaml, YamlKind, invalid};
use crate::workflow::{If, Node, NodeKind, Text};
use crate::{Error, Result};

impl Reader<'_> {
    /// A scalar in which `${{` is only text.
    pub(super) fn string(&self, value: &Yaml) -> Result<String> {
        value.text().map(String::from).ok_or_else(|| self.expected("text", value))
    }

    pub(super) fn string_at(&self, mapping: &Yaml, key: &str) -> Result<Option<String>> {
        given(mapping, key).map(|value| self.string(value)).transpose()
    }

    /// One string or a list of them.
    pub(super) fn strings_at(&self, mapping: &Yaml, key: &str) -> Result<Vec<String>> {
        mapping.get(key).map_or(&[][..], Yaml::items).iter().map(|it| self.string(it)).collect()
    }

    pub(super) fn text(&self, value: &Yaml, contexts: Contexts) -> Result<Text> {
        let mut text = self.unparsed(value)?;
        text.template = Template::parse(&text.raw)
            .and_then(|template| template.validate(&contexts).map(|()| template))
            .map_err(|error| self.bad_expression(&text, &error))?;
        let is_fixed = || text.template.expr().is_none_or(|expr| expr.children().is_empty());
        if contexts.contexts.is_empty() && !is_fixed() {
            return Err(self.error(value, "an expression is not allowed here"));
        }
        Ok(text)
    }

    pub(super) fn text_at(
        &self,
        mapping: &Yaml,
        key: &str,
        contexts: Contexts,
    ) -> Result<Option<Text>> {
        given(mapping, key).map(|value| self.text(value, contexts)).transpose()
    }

    /// A string at a key that takes no expression.
    pub(super) fn fixed(&self, value: &Yaml) -> Result<String> {
        Ok(self.text(value, contexts::NONE)?.raw)
    }

    pub(super) fn condition(&self, mapping: &Yaml, contexts: Contexts) -> Result<Option<If>> {
        let Some(value) = given(mapping, "if") else { return Ok(None) };
        let text = self.unparsed(value)?;
        let condition = Condition::parse(&text.raw)
            .and_then(|condition| condition.expr().validate(&contexts).map(|()| condition))
            .map_err(|error| self.bad_expression(&text, &error))?;
        Ok(Some(If { raw: text.raw, condition, place: value.place.clone() }))
    }

    pub(super) fn node_at(
        &self,
        mapping: &Yaml,
        key: &str,
        shape: Shape,
        contexts: Contexts,
    ) -> Result<Option<Node>> {
        given(mapping, key).map(|value| self.node(value, shape, contexts)).transpose()
    }

    /// A mapping of scalars, such as `env`. It is null if absent.
    pub(super) fn scalars_at(&self, mapping: &Yaml, key: &str, contexts: Contexts) -> Result<Node> {
        Ok(self.node_at(mapping, key, super::shape::SCALARS, contexts)?.unwrap_or_default())
    }

    fn node(&self, value: &Yaml, shape: Shape, contexts: Contexts) -> Result<Node> {
        let shape = match shape {
            Shape::Using(contexts, shape) => return self.node(value, *shape, *contexts),
            Shape::OneOf(shapes) => *shapes.iter().find(|it| fits(value, **it)).unwrap_or(&shape),
            _ => shape,
        };
        if !fits(value, shape) {
            return Err(self.expected(&describe(shape), value));
        }
        let kind = match &value.kind {
            YamlKind::Null => NodeKind::Null,
            YamlKind::Bool(value) => NodeKind::Bool(*value),
            YamlKind::Number(value) => NodeKind::Number(*value),
            YamlKind::String(..) => NodeKind::Text(Box::new(self.text(value, contexts)?)),
            YamlKind::Sequence(items) => {
                let inner = if let Shape::List(inner) = shape { *inner } else { Shape::Any };
                let items = items.iter().map(|item| self.node(item, inner, contexts));
                NodeKind::Sequence(items.collect::<Result<_>>()?)
            }
            YamlKind::Mapping(entries) => {
                if let Shape::Record(record) = shape
                    && record.others.is_none()
                {
                    let known: Vec<_> = record.fields.iter().map(|(key, _)| *key).collect();
                    self.check_keys(value, record.name, &known)?;
                }
                let entries = entries.iter().map(|entry| self.entry(entry, shape, contexts));
                NodeKind::Mapping(entries.collect::<Result<_>>()?)
            }
        };
        Ok(Node { kind, place: value.place.clone() })
    }

    fn entry(&self, entry: &Entry, parent: Shape, contexts: Contexts) -> Result<(Text, Node)> {
        let name = entry.name();
        if is_insert(&name) {
            return Ok((self.unparsed(&entry.key)?, self.node(&entry.value, parent, contexts)?));
        }
        let shape = match parent {
            Shape::Map(shape) => Some(*shape),
            Shape::Record(record) => {
                let field = record.fields.iter().find(|(key, _)| *key == name);
                field.map(|(_, shape)| *shape).or(record.others)
            }
            _ => None,
        };
        let value = self.node(&entry.value, shape.unwrap_or(Shape::Any), contexts)?;
        Ok((self.text(&entry.key, contexts)?, value))
    }

    /// A scalar at a key where `${{` is only text.
    pub(super) fn literal(&self, value: &Yaml) -> Result<Text> {
        let text = self.unparsed(value)?;
        let template = Template::parse(&text.raw.replace("${{", "${{ '${{' }}"));
        Ok(Text { template: template.map_err(|it| self.bad_expression(&text, &it))?, ..text })
    }

    fn unparsed(&self, value: &Yaml) -> Result<Text> {
        let raw = self.string(value)?;
        let style = if let YamlKind::String(_, style) = value.kind { style } else { Style::Plain };
        let origin = Origin::new(&raw, style, &value.place, self.text);
        let lines = origin.lines(&raw, style);
        Ok(Text {
            line: lines.first().copied().unwrap_or(value.place.line),
            lines,
            template: Template::default(),
            raw,
            span: value.place.span.clone(),
            style,
            origin,
        })
    }

    fn bad_expression(&self, text: &Text, error: &ExprError) -> Error {
        invalid(self.path, text.origin.line_at(error.offset.unwrap_or(0)), error.to_string())
    }
}

fn fits(value: &Yaml, shape: Shape) -> bool {
    match (&value.kind, shape) {
        (YamlKind::String(text, _), _) if text.contains("${{") => true,
        (YamlKind::Null, _)
        | (_, Shape::Any)
        | (YamlKind::Bool(_), Shape::Boolean | Shape::Scalar)
        | (YamlKind::Number(_), Shape::Number | Shape::Scalar)
        | (YamlKind::String(..), Shape::Scalar)
        | (YamlKind::Sequence(_), Shape::List(_))
        | (YamlKind::Mapping(_), Shape::Map(_) | Shape::Record(_)) => true,
        _ => false,
    }
}

fn describe(shape: Shape) -> String {
    match shape {
        Shape::Any | Shape::Scalar => "text".into(),
        Shape::Boolean => "`true` or `false` without quotes".into(),
        Shape::Number => "a number without quotes".into(),
        Shape::List(_) => "a sequence".into(),
        Shape::Map(_) | Shape::Record(_) => "a mapping".into(),
        Shape::OneOf(all) => all.iter().copied().map(describe).collect::<Vec<_>>().join(" or "),
        Shape::Using(_, shape) => describe(*shape),
    }
}
