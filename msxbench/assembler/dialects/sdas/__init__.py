"""sdasz80 (ASxxxx), with several modules linked as sdldz80 links them."""
