"""The search behind `by auto`. It only proposes steps: the kernel accepts or refuses each."""
