package dev.millrace.cli.internal.text;

/** The formats that import reads, as export writes them. */
public enum FileFormat {
    JSONL,
    CSV;

    /** In a merge, the time since the entry before. It is no field, so import leaves it out. */
    public static final String HOP_MEMBER = "hop_ns";

    /** No field's name is written so: see {@link Cells}. */
    public static final String HOP_COLUMN = "'" + HOP_MEMBER;

    /** The column of a field called "id", since the entry's own has that name. No other field's is written so either. */
    public static final String FIELD_CALLED_ID = "'id";
}
