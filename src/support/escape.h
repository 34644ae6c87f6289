/* Keeping users' text text. */
#pragma once

/* For an element's contents or a quoted attribute. */
const char *html_escaped(const char *text);

/* For a URL. Letters, digits, `-._` and the marks in `kept` stay as they are. */
const char *percent_encoded(const char *text, const char *kept);
