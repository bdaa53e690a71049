//! The shapes of free-form values, as data.

use super::contexts::{self, Contexts};

/// What may stand at a key, apart from an expression, which fits any shape.
#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    /// Any scalar. It keeps its type.
    Scalar,
    Boolean,
    Number,
    /// A sequence of this shape.
    List(&'static Shape),
    /// A mapping with any keys, and values of this shape.
    Map(&'static Shape),
    /// A mapping with known keys.
    Record(&'static Record),
    /// The first of these that takes this type of YAML value.
    OneOf(&'static [Shape]),
    /// The same, with other contexts than its parent's.
    Using(&'static Contexts, &'static Shape),
}

pub struct Record {
    pub name: &'static str,
    pub fields: &'static [(&'static str, Shape)],
    /// The shape at any other key. With none, such a key is unknown.
    pub others: Option<Shape>,
}

use Shape::{Any, Boolean, List, Map, Number, OneOf, Scalar, Using};

pub const SCALARS: Shape = Map(&Scalar);

const LABELS: Shape = OneOf(&[Scalar, List(&Scalar)]);

pub const RUNS_ON: Shape = OneOf(&[
    Scalar,
    List(&Scalar),
    Shape::Record(&Record {
        name: "`runs-on`",
        fields: &[("group", Scalar), ("labels", LABELS)],
        others: None,
    }),
]);

const MATRIX: Shape = Shape::Record(&Record {
    name: "`matrix`",
    fields: &[("include", List(&Map(&Any))), ("exclude", List(&Map(&Any)))],
    others: Some(List(&Any)),
});

pub const STRATEGY: Shape = Shape::Record(&Record {
    name: "`strategy`",
    fields: &[("matrix", MATRIX), ("fail-fast", Boolean), ("max-parallel", Number)],
    others: None,
});

pub const CONTAINER: Shape = OneOf(&[
    Scalar,
    Shape::Record(&Record {
        name: "a container",
        fields: &[
            ("image", Scalar),
            ("options", Scalar),
            ("env", Using(&contexts::JOB_OUTPUT, &SCALARS)),
            ("ports", List(&Scalar)),
            ("volumes", List(&Scalar)),
            ("credentials", Using(&contexts::CREDENTIALS, &CREDENTIALS)),
            ("entrypoint", Scalar),
            ("command", Scalar),
        ],
        others: None,
    }),
]);

const CREDENTIALS: Shape = Shape::Record(&Record {
    name: "`credentials`",
    fields: &[("username", Scalar), ("password", Scalar)],
    others: None,
});

pub const SERVICES: Shape = Map(&CONTAINER);

pub const ENVIRONMENT: Shape = OneOf(&[
    Scalar,
    Shape::Record(&Record {
        name: "`environment`",
        fields: &[
            ("name", Scalar),
            ("url", Using(&contexts::ENVIRONMENT_URL, &Scalar)),
            ("deployment", Boolean),
        ],
        others: None,
    }),
]);
