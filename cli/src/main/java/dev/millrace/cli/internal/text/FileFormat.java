package dev.millrace.cli.internal.text;

/** The formats of export and import. */
public enum FileFormat {
    JSONL,
    CSV;

    /** In a merge, the time since the entry before. It is no field, so import leaves it out. */
    public static final String HOP_MEMBER = "hop_ns";

    /** No field's name is written so: see {@link Cells}. */
    public static final String HOP_COLUMN = "'" + HOP_MEMBER;
}
