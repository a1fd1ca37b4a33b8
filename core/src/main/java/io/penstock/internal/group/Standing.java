package io.penstock.internal.group;

/** Where a consumer stands with its group, as far as commits care. */
enum Standing {
    /** It does not take part in membership, and commits as nobody. */
    UNATTACHED,
    /** It ought to be a member and is not; commits fail. */
    OUTSIDE,
    /** Between two generations; commits wait. */
    JOINING,
    MEMBER
}
