"""`--by`: the same questions, asked among the rows of each job, site or month."""
