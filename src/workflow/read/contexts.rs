//! What an expression may use, by the key that it stands at.

use crate::expr::Allowed;

macro_rules! allowed {
    ($($context:ident)* $(; $($function:ident)*)?) => {
        Allowed {
            contexts: &[$(stringify!($context)),*],
            functions: &[$($(stringify!($function)),*)?],
        }
    };
}

pub type Contexts = Allowed<'static>;

pub const NONE: Contexts = allowed!();
pub const WORKFLOW: Contexts = allowed!(github inputs vars);
pub const WORKFLOW_ENV: Contexts = allowed!(github inputs vars secrets);
pub const WORKFLOW_OUTPUT: Contexts = allowed!(github inputs vars jobs);

pub const JOB_IF: Contexts = allowed!(github inputs vars needs; always success failure cancelled);
pub const STRATEGY: Contexts = allowed!(github inputs vars needs);
pub const JOB: Contexts = allowed!(github inputs vars needs strategy matrix);
pub const JOB_ENV: Contexts = allowed!(github inputs vars needs strategy matrix secrets);
pub const JOB_DEFAULTS: Contexts = allowed!(github inputs vars needs strategy matrix env);
pub const CREDENTIALS: Contexts = allowed!(github inputs vars needs strategy matrix secrets env);
pub const ENVIRONMENT_URL: Contexts =
    allowed!(github inputs vars needs strategy matrix steps job runner env);
pub const JOB_OUTPUT: Contexts =
    allowed!(github inputs vars needs strategy matrix steps job runner env secrets);

pub const STEP: Contexts =
    allowed!(github inputs vars needs strategy matrix steps job runner env secrets; hashFiles);
pub const STEP_IF: Contexts = allowed!(
    github inputs vars needs strategy matrix steps job runner env;
    hashFiles always success failure cancelled
);

pub const ACTION: Contexts =
    allowed!(github inputs strategy matrix steps job runner env; hashFiles);
pub const ACTION_IF: Contexts = allowed!(
    github inputs strategy matrix steps job runner env;
    hashFiles always success failure cancelled
);
