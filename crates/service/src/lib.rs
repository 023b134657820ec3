//! An Ebbtide data folder: the log, the engine and its models, kept in step.
