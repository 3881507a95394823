/* OpenAI's Realtime transcription: the client's events, in order, on its connection's thread. */
#ifndef ASR_SERVER_REALTIME_SESSION_H
#define ASR_SERVER_REALTIME_SESSION_H

#include "server/realtime/config.h"
#include "server/realtime/websocket.h"

/* Returns once either side has ended it, and it holds nothing of the engine's. */
void session_run(Service *service, SessionConfig *config, WebSocket *websocket);

#endif
