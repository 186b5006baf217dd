/* Message tags on a grid's private communicator. */
#ifndef SCALIFT_TAGS_H
#define SCALIFT_TAGS_H

enum { TAG_UPLOAD, TAG_DOWNLOAD, TAG_REDISTRIBUTE, TAG_NEVER_SENT };

#endif
