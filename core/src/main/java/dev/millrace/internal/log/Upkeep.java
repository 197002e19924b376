package dev.millrace.internal.log;

/** What a stream's log, lanes and groups ask of the stream as a whole, which is above them. */
public interface Upkeep {
    /** For a log that is only being looked at. */
    Upkeep NONE = new Upkeep() {
        @Override
        public void requestTidying() {}

        @Override
        public void makeRoom() {}
    };

    /** Asks the housekeeper to enforce the settings and look for files that can go. Safe on a hot path. */
    void requestTidying();

    /** Gives back now, on the caller's thread, what space can be given back. For a disk that is full. */
    void makeRoom();
}
