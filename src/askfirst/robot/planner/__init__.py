"""The vision-language model that looks at the table, talks, and settles what is to be done."""
