/** What the tab of a review begins with. It is apart, so that a start-up can look for one without loading the review. */
export const REVIEW_TITLE = 'Review: ';
