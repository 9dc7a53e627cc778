"""The card's templates and the published corpus's facts."""
