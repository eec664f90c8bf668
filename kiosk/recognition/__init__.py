"""The gallery, matching against it, one attempt, and what an enrolment must be."""
