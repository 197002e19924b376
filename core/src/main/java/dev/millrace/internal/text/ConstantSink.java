package dev.millrace.internal.text;

/** An entry's builder that can keep a constant out of the entry's own bytes. Others are given it as an ordinary field. */
public interface ConstantSink {
    void putConstant(ConstantField constant);
}
