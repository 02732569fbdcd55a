"""What a judged run or batch becomes: JSON, pages, JUnit XML, Markdown and terminal text."""
