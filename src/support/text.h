/* Source text as a string literal. */
#ifndef SCALIFT_TEXT_H
#define SCALIFT_TEXT_H

#define TEXT(...) #__VA_ARGS__
#define EXPANDED_TEXT(...) TEXT(__VA_ARGS__)

#endif
