package io.penstock.internal.group;

/** Where a consumer stands with its group, as far as commits care. */
enum MemberState {
    /** It does not take part in membership, and commits without a member id. */
    UNATTACHED,
    /** It ought to be a member and is not, so commits fail. */
    OUTSIDE,
    /** It is joining again. The coordinator takes commits of the old generation until the last member has joined. */
    REJOINING,
    /** It has a new generation but no assignment yet. The coordinator takes no commits now, so they wait. */
    AWAITING_ASSIGNMENT,
    MEMBER
}
