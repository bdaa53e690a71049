//! Workflow and action files, read into a model that keeps its lines.
