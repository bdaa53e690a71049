//! Steps, jobs and runs, played as GitHub plays them.
